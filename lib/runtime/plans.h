// The plans that have been made. They are plain data, and hold nothing of the GPU's.
#pragma once

#include "lib/plan/kernel.h"
#include "lib/runtime/lru.h"
#include "lib/runtime/summary.h"

typedef struct {
    Problem problem; // with alpha 1, and beta 0, 1, 2 or 2 + i: plans take those of each call
    Tile tile;
    const Kernel *kernel;
    uint64_t defines; // their hash
    size_t workspace_limit;
} PlanKey;

// A Plan without the room for steps that it lacks.
typedef struct {
    LruEntry entry;
    PlanKey key;
    PlanSummary summary;
    Address fallback_flag;
    int step_count;
    uint64_t module_keys[PLAN_STEP_LIMIT];
    _Atomic bool has_compiled;
    _Atomic(Step *) steps; // set last
} KeptPlan;

typedef struct {
    Lru table;
    int limit;
} Plans;

void plans_start(Plans *plans, int limit);
void plans_end(Plans *plans);

// The kernel's plan for the request, held until plan_drop(). NULL, with the reason, if it has none.
KeptPlan *plan_hold(Plans *plans, const Kernel *kernel, const Request *request, Reason *why);
void plan_drop(Plans *plans, KeptPlan *plan);
