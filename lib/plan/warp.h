// `warp` as a step of another kernel's plan.
#pragma once

#include "lib/plan/pack.h"

// Appends a step that computes from A, B and C whatever the gate leaves to it.
bool plan_warp_fallback(const Request *request, const Gate *gate, Plan *plan, Reason *why);
