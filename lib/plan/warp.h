// `warp` as a step of another kernel's plan.
#pragma once

#include "lib/plan/pack.h"

// Appends a step that computes from A, B and C whatever the range guard of `gate` leaves to it. The
// request must allow no workspace.
bool plan_warp_fallback(const Request *request, const Packed *gate, Plan *plan, Reason *why);
