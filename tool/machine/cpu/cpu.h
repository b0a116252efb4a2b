// The CPU as a machine to run cases on, and its one kernel.
#pragma once

#include "tool/base/case.h"
#include "tool/machine/machine.h"

const Machine *cpu_machine(void);

// Completes `tile`. NULL, with the reason, for a tile that cannot work.
Runner *cpu_runner(const Problem *problem, Tile *tile, Reason *why);

// Operations a second of a multiply-add loop on all threads, in the type's sum type.
double cpu_peak(Type type);
