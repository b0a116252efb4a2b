// The wgmma kernel as a step: of `wgmma`'s own plan, and of `split`'s.
#pragma once

#include "lib/plan/kernel.h"
#include "lib/plan/pack.h"

// Where the step puts its result.
typedef struct {
    Address base;
    Strides strides;
    int64_t line_bytes;
    int alignment; // of the starts and ends of its lines, up to a 32-byte sector
} Destination;

// What the step computes. For residues, that is not the user's problem but its planes.
typedef struct {
    Problem problem; // C's type and size, the batch and beta
    Packed packed;
    Destination c;
    bool adds_to_c;  // beta is 1, and TMA has the cache add the results to C, which no SM reads
    bool transposed; // C is stored transposed: the sizes and operands here have changed places
    const WgmmaCosts *fit;
} Product;

// The user's own C from packed operands.
Product product_into_c(const Request *request, Packed packed);

// Makes it the transpose of B' A'. That can be quicker, since only the instruction's A can go
// through registers, and only its B comes in fine steps.
bool product_transpose(Product *product, Reason *why);

// Adds the step and its time, and sets the plan's tile.
bool plan_wgmma_step(const Request *request, const Product *product, Plan *plan, Reason *why);

// The tiles worth trying, of those that `kernel` can plan.
int wgmma_tiles(const Kernel *kernel, const Request *request, Tile *tiles, int limit);
