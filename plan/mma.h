// `mma`'s main loop as the multiplying step of `split`, for GPUs without wgmma.
#pragma once

#include "plan/pack.h"

// Adds the step that makes the request's f32 C from packed halves, and its time, and sets the
// plan's tile.
bool plan_mma_halves(const Request *request, const Packed *packed, Plan *plan, Reason *why);

// The tiles worth trying for that.
int mma_halves_tiles(const Request *request, const Packed *packed, Tile *tiles, int limit);
