// The small inputs beside A and B. They are made on the host, and all sets of operands share them.
#pragma once

#include "tool/check/inputs.h"

typedef enum { EXTRA_A_SCALES, EXTRA_B_SCALES, EXTRA_BIAS, EXTRA_GROUP_ENDS, EXTRA_COUNT } Extra;

Type extra_type(const Problem *problem, Extra extra);
// 0 where the problem has none.
size_t extra_bytes(const Problem *problem, Extra extra);
// What it is to hold, from malloc().
void *extra_contents(const Inputs *inputs, const int32_t *group_ends, Extra extra);
// Counts the elements in which two copies differ.
int64_t extra_differences(const Problem *problem, Extra extra, const char *left, const char *right);
