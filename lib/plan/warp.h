// `warp` as a step of another kernel's plan.
#pragma once

#include "lib/plan/plan.h"

// Appends a step that computes the whole problem from A, B and C, but only in a call that sets the
// 32-bit word at `gate`. The request must allow no workspace.
bool plan_warp_fallback(const Request *request, Address gate, Plan *plan, Reason *why);
