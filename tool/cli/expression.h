// Whole-number arithmetic on named values, as --where and a tuned launch are written.
//
// The operators are C's. Python's `and`, `or`, `not`, `//` and chains such as 64 <= T <= 256 work
// too, as do min() and max(). A value is NaN if it depends on a division by zero.
#pragma once

#include "lib/base/text.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    const char *name;
    double value;
    bool is_used; // set by any expression that names it
} Binding;

// Evaluates up to `most` expressions joined by x, as in BMxBN. Counts them; 0 is a refusal. Of two
// bindings with one name, the first counts.
int expressions_evaluate(const char *text, Binding *bindings, int binding_count, double *values,
                         int most, Reason *why);
