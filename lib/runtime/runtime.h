// Plans, compiles and launches on one GPU. Any number of threads may share a Runtime. No CUDA type
// crosses this header.
#pragma once

#include "lib/plan/kernel.h"
#include "lib/runtime/summary.h"

typedef struct GemmbenchContext Runtime;

// How many of each are kept, beyond those that a call or a graph is using.
typedef struct {
    int plans, modules, stream_workspaces;
    // The memory is another program's first: see Workspaces.is_guest.
    bool is_guest;
} CacheLimits;

#define USUAL_CACHE_LIMITS ((CacheLimits){.plans = 4096, .modules = 512, .stream_workspaces = 64})

typedef struct {
    const Kernel *kernel;
    Problem problem; // row-major, and with offsets that are as aligned as the operands
    Tile tile;
    const char *defines; // as in Request
    void *operands[OPERAND_COUNT];
    const void *bias;
    const int32_t *group_ends;
    const float *scales[2]; // of A and B
    struct CUstream_st *stream;
    void *workspace; // aligned to 256 bytes; NULL: the runtime's own
    size_t workspace_limit;
    // If not 0, the work has another way to be done, which takes this long. A plan that is no
    // quicker is refused before it is compiled, and so is a lesser one where memory is short.
    double seconds_to_beat;
} Work;

typedef enum {
    WORK_DONE,
    WORK_UNSUPPORTED, // the kernel has no plan for it
    WORK_FAILED,
} WorkStatus;

// NULL, with the reason, if the GPU cannot be used.
Runtime *runtime_create(int index, CacheLimits limits, Reason *why);
void runtime_destroy(Runtime *runtime);

const Device *runtime_device(const Runtime *runtime);
// Has a runtime that has planned nothing yet plan and compile for another device.
void runtime_set_device(Runtime *runtime, const Device *device);
// Has it plan by these costs, and not by those that profile_load() gave it.
void runtime_set_profile(Runtime *runtime, const CostProfile *profile);

// Starts the work on its stream. Where its plan's workspace cannot be had, it takes a lesser plan.
WorkStatus runtime_run(Runtime *runtime, const Work *work, PlanSummary *summary, Reason *why);

// Does all that runtime_run() would do with the plan and its kernels, short of launching them.
WorkStatus runtime_prepare(Runtime *runtime, const Work *work, PlanSummary *summary, Reason *why);

// For compiling ahead on other threads: the steps of the work's plan, if it has one, and a step's
// kernel. Neither touches the GPU.
int runtime_steps(Runtime *runtime, const Work *work, Step steps[PLAN_STEP_LIMIT]);
void runtime_compile(Runtime *runtime, const Step *step);
// Steps with one key run the same kernel.
uint64_t runtime_step_key(const Step *step);

// Frees the workspaces that no call or graph is using.
void runtime_trim(Runtime *runtime);
