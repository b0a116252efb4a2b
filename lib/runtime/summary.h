// What the runtime tells its callers of a plan.
#pragma once

#include "lib/base/tile.h"
#include "lib/base/type.h"

// The first seven are as in Plan.
typedef struct {
    const char *kernel;
    Tile tile;
    double seconds;
    size_t workspace_bytes;
    int products;
    Type product_type;
    const char *fallback;
    uint64_t settings_read; // as in Request

    // Of one launch.
    const void *fallback_flag; // in device memory, and good until the runtime is next called
    bool lacked_memory;        // so that this is not the plan that it would have liked
    bool launched;             // so that C may have changed, even if the call failed
} PlanSummary;
