// One of a workload's products, as a log or a table gives it.
#pragma once

#include "tool/base/case.h"

typedef struct {
    Problem problem; // its `out` is TYPE_COUNT for the type's usual one
    Stated stated;   // of the type, layout and batch: the command line gives those that are not
    const int32_t *group_sizes; // as in Groups
    uint64_t calls;
    char name[64]; // a table's label for it
    char
        left_out[128]; // what the real call did that is not timed, such as an epilogue that we lack
    char refusal[256]; // if it cannot run: what it is, and why not
} Product;
