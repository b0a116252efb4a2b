// The buffers of a product on the CPU, and what C must become. All values are whole numbers, whose
// sums are exact in any order.
#pragma once

#include "lib/plan/plan.h"

typedef struct {
    Problem problem;
    int outlier_gap; // if not 0, every such row of a dense A has a huge element that meets zeros
    char *buffers[BUFFER_COUNT]; // each of exactly its size, so that the sanitizer sees a byte too
                                 // far
} Product;

Product product_create(const Problem *problem, int outlier_gap, size_t workspace_bytes);
// Gives C its old values if they are read, and otherwise NaNs.
void product_reset(const Product *product);
// Whether C is right, and nothing between its elements was written. It wipes C.
bool product_is_right(const Product *product, Reason *why);
void product_destroy(Product *product);
