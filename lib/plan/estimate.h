// The rates that cost models start from.
#pragma once

#include "lib/base/peak.h"
#include "lib/base/problem.h"

#define LAUNCH_SECONDS 2e-6

// Bytes a second that a long copy reads and writes.
double memory_rate(const Device *device);
// Operations a second. Where the tensor cores lack the type, this is the slow rate at which
// mma.sync is emulated.
double tensor_rate(const Device *device, Type type);
// The instructions that the epilogue adds for each element of C. They are counted, not fitted.
double epilogue_instructions(const Problem *problem);
