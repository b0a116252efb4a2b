// Plans the packing step (lib/kernels/pack.cuh), which makes operands fit for TMA and the tensor
// cores.
#pragma once

#include "lib/kernels/scheme.h"
#include "lib/kernels/split/parameters.h"
#include "lib/plan/plan.h"

typedef struct {
    int kind;     // SCHEME_PLAIN...
    Type factor;  // what the tensor cores multiply
    int planes;   // of each packed operand; c128 has twice as many
    int products; // of factors, for each product of real numbers
} Scheme;

// An operand as the multiplying kernel finds it: A, or B's transpose. c64 in one plane of halves is
// packed as the f32 operands of a product with twice the N and K. In three, it is for the 3M
// method.
typedef struct {
    Address base;
    Type type; // the scheme's factor, or f32 if it is uncut
    bool k_major;
    int64_t rows, depth, items; // depth counts factors
    int64_t pitch, item_bytes;  // in bytes, and multiples of 16; the latter is 0 for a lone item
    int alignment;              // of the starts of its lines, up to ROW_BYTES
    double bytes;               // that it takes to read all of it
    bool uncut;                 // it is measured, but left as f32 where it lies

    // For the schemes that scale: the user's operand, and what packing records of it.
    GuardedOperand guarded;
    Address source, scales, magnitudes;
} Factors;

typedef struct {
    Scheme scheme;
    Factors a, b;
    bool in_place; // neither needed packing
    bool guarded;  // the scheme scales, and so has a range guard
    int depth;     // the user's K
    Address guard_state, cells;
    int64_t cells_per_item;
} Packed;

// Makes a native step compute only what a range guard leaves to it.
typedef struct {
    const Packed *packed;
    int duties; // DUTY_ALL, DUTY_CELLS or both
} Gate;

enum {
    PACK_A = 1, // even if its rows are aligned well enough for TMA
    PACK_B = 2,
    PACK_A_K_MAJOR = 4, // transpose it if it lies across K
    PACK_B_K_MAJOR = 8,
    PACK_A_UNCUT = 16, // for halves: only measure it. Its rows must be aligned for TMA
    PACK_B_UNCUT = 32,
    PACK_K_MAJOR = PACK_A_K_MAJOR | PACK_B_K_MAJOR,
};

// Adds the step, if one is needed, with its workspace and its time. The plain scheme packs only the
// operands whose rows are misaligned, and those that `wishes` call for.
Packed plan_pack(const Request *request, Scheme scheme, unsigned wishes, Plan *plan);

// Sets the Guard among a step's parameters.
void step_bind_guard(Step *step, size_t offset, const Packed *packed);

// For residues: the operands of the product that bounds the sums of |a b|.
Packed packed_magnitudes(const Packed *packed, int64_t batch);

Strides factor_strides(const Factors *factors);

// For a step whose kernel depends on the scheme.
void step_define_scheme(Step *step, Scheme scheme);
