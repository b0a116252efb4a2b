// --print: the matrices of one call on the timed data, on stderr.
#pragma once

#include "tool/measure/trial.h"

// Shows A, B and C, and beside a wrong C the right one. The trial is that of the call alone.
Trial print_call(Workbench *bench, Runner *runner);
