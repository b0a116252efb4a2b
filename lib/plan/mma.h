// `mma` as a step of `split`: its fallback for f64, and its main loop on GPUs without wgmma.
#pragma once

#include "lib/plan/pack.h"

// As plan_warp_fallback().
bool plan_mma_fallback(const Request *request, const Gate *gate, Plan *plan, Reason *why);

// Adds the step that makes the request's f32 C from packed halves, and its time, and sets the
// plan's tile.
bool plan_mma_halves(const Request *request, const Packed *packed, Plan *plan, Reason *why);

// The tiles worth trying for that.
int mma_halves_tiles(const Request *request, const Packed *packed, Tile *tiles, int limit);
