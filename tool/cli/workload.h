// --workload and --trace: the products that a program makes, merged and counted.
#pragma once

#include "tool/cli/sweep.h"

// It starts zeroed.
typedef struct {
    List products; // of Product *, in order of first appearance
    void *tree;    // of the same
    bool is_log;
    char ignored[256]; // a table's columns that are not understood
} Workload;

// Refuses the options that a workload leaves no room for.
bool workload_check_options(const Settings *settings, Reason *why);
// Adds the products of a cuBLASLt log or a table of shapes, if it has any.
bool workload_read(Workload *workload, const char *path, const Settings *defaults, Reason *why);
// Adds the jobs, which point into the workload. False if no product can run.
bool workload_add_jobs(Workload *workload, const Settings *defaults, Sweep *sweep, Reason *why);
// Lists on stderr the products that got no job.
void workload_print_refused(const Workload *workload);
void workload_free(Workload *workload);
