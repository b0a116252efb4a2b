// Bank conflicts in the windows of `skinny` and `tiny`, and the pitch or swizzle that has fewest.
#pragma once

#include "lib/plan/narrow.h"

// One shared-memory instruction of a warp. A lane's number is read as digits, whose bases are
// powers of two, and each of which moves it by some items, lines and elements.
typedef struct {
    int bytes; // a lane's
    struct {
        int base, items, lines, elements;
    } digits[4];
} Access;

// The turns that the banks need if nothing conflicts.
int fewest_turns(const Access *access);
// Gives the window the swizzle or the padding that suits `access` best, and sets its turns. In
// shared memory, an element takes `element_bytes`.
void avoid_conflicts(Window *window, const Access *access, int element_bytes);
