// The summary of a workload on stderr: cuBLAS's total, ours, and the products that cost most.
#pragma once

#include "tool/cli/job.h"

// `costs` starts as an empty list, which costs_print() frees.
void costs_add(List *costs, const Job *job, const Row *row);
void costs_print(List *costs);
