// The plain sentences that end a run on a terminal: one for each of the user's own kernels.
#pragma once

#include "report.h"
#include "tool/base/list.h"

// `verdicts` starts as an empty list, which verdicts_print() frees.
void verdicts_add(List *verdicts, const Row *row);
void verdicts_print(List *verdicts);
