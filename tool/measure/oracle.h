// Makes the reference for a band of C, with the triple loop or under its supervision.
#pragma once

#include "tool/measure/workbench.h"

// The band that follows `band`, or the first if that is empty. False after the last.
bool oracle_next_band(const Workbench *bench, Band *band);

// The sums, on the machine, of operands that hold the pass's inputs. They are kept for the next
// check where there is room, and otherwise last until the next call.
const Sums *oracle_sums(Workbench *bench, Pass pass, Operands operands, Band band);
// The triple loop's sums for any operands, from malloc().
Sums *oracle_sums_on_host(const Workbench *bench, Operands operands, Band band);

// Whether the GPU's sums are as near to the triple loop's as its arithmetic must bring them.
bool oracle_sums_agree(const ReferenceJob *job, Sums expected, Sums got);
