// The rule for alpha and beta.
#pragma once

#include "lib/base/problem.h"
#include "lib/base/text.h"

// Refuses a value that the type of the problem's sums cannot hold, or that its operation does not
// take. The reason starts with `alpha: ` or `beta: `.
bool scalars_check(const Problem *problem, Reason *why);
