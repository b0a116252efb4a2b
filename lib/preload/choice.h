// Which calls are worth taking, and how. It depends on the call and the GPU alone, never on a
// timing or on what is compiled, so that a program gets the same bits on each run.
#pragma once

#include "lib/api/call.h"
#include "lib/preload/outcome.h"

// No call with fewer multiplications than this is taken.
#define LEAST_VOLUME 4e6

typedef struct Route Route;

// It needs no GPU, so that a program with nothing to gain never starts our runtime.
Outcome choose_route(const GemmbenchCall *call, const Route **route);
// Sets the work's kernel, and what its planner is held to. False if the route is not for this GPU.
bool route_follow(const Route *route, const Device *device, Work *work);
