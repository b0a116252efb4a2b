// The built-in kernels: one descriptor each.
#pragma once

#include "lib/base/kinds.h"
#include "lib/plan/plan.h"

typedef enum { RUNS_ON_CPU, RUNS_ON_GPU, RUNS_ON_EITHER } RunsOn;

typedef struct {
    const char *name;
    const char *idea; // one line for --list
    RunsOn runs_on;
    int first_arch, last_arch; // the GPUs that it is for; 0: no limit
    bool adds;                 // it also serves --op add
    bool only_adds;            // it serves nothing else
    unsigned kinds;            // the Kinds of product that it takes, beside plain ones

    // Fills a zeroed plan, or says why the request cannot work. NULL for `cpu` and `cublas`.
    bool (*plan)(const Request *request, Plan *plan, Reason *why);
    // Writes the tiles worth trying, at most `limit`, and counts them. May be NULL.
    int (*tiles)(const Request *request, Tile *tiles, int limit);
} Kernel;

// In the order of the ladder.
int kernel_count(void);
const Kernel *kernel_at(int index);
// NULL for an unknown name. Letter case does not matter.
const Kernel *kernel_named(const char *name);

// Whether `-k all` includes it on this device for this operation.
bool kernel_suits(const Kernel *kernel, const Device *device, Op op);

// Checks what all kernels need, then calls the kernel's own planner.
bool kernel_plan(const Kernel *kernel, const Request *request, Plan *plan, Reason *why);
