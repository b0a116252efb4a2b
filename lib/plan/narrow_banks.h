// Bank conflicts in the windows of `skinny` and `tiny`, and the pitch or swizzle that has fewest.
#pragma once

#include "lib/plan/narrow.h"

// The turns that the banks need if nothing conflicts.
int fewest_turns(const Access *access);
// Gives the window the swizzle or the padding that suits `access` best, and sets its turns.
void avoid_conflicts(Window *window, const Access *access);
