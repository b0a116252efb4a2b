// The rules for where operands may lie.
#pragma once

#include "lib/base/problem.h"
#include "lib/base/text.h"

// TMA's limit on a stride in bytes, for the widest element.
#define STRIDE_LIMIT ((int64_t)1 << 36)

// Refuses a leading dimension or a stride that is out of range, and a C whose items overlap. Items
// of A and B may overlap, since they are only read.
bool storage_check(const Problem *problem, Reason *why);

// Whether no two items of the batch have an element in common: they follow each other, or they
// interleave within each line as attention heads do.
bool storage_items_are_apart(const Problem *problem, Operand operand);
