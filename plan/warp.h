// `warp` as a step of another kernel's plan.
#pragma once

#include "plan/plan.h"

// Appends a step that computes the request's whole problem from A, B and C, and takes no
// workspace. With a `gate`, the step does nothing in a call that leaves the 32-bit word there 0.
// The rest of the plan is left as it is.
bool plan_warp_step(const Request *request, const Address *gate, Plan *plan, Reason *why);
