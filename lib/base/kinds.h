// The kinds of product beyond the plain one, and the rules for combining them.
#pragma once

#include "lib/base/problem.h"
#include "lib/base/text.h"

typedef enum { KIND_COMPLEX = 1, KIND_GROUPED = 2, KIND_SCALED = 4, ALL_KINDS = 7 } Kind;

// A set of Kinds, which is empty for a plain product.
unsigned problem_kinds(const Problem *problem);
// The adjective for the first of a set that is not empty.
const char *kinds_name(unsigned kinds);

// Refuses a combination that makes no sense, and names it.
bool kinds_check(const Problem *problem, Reason *why);
