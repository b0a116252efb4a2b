// The grammar of --size.
#pragma once

#include "tool/cli/values.h"

// Sides as they were typed: `count` of them. The default size has none.
typedef struct {
    int count;
    uint64_t sides[3];
} Size;

// Adds the values (of uint64_t) of FIRST:LAST:STEP or FIRST:LAST:xFACTOR.
bool parse_range(const char *text, uint64_t least, List *values, Reason *why);

// Adds the sizes of one item: a range of cubes, or up to three sides joined by x, each of which is
// a number or, between braces, a list of numbers and ranges.
bool parse_sizes(const char *text, List *sizes, Reason *why);

// `1,16,64x4096x4096` is two cubes and one more size, where its author most likely meant to vary M.
// For such a list, writes advice.
void advise_on_sizes(const char *text, Reason *advice);
