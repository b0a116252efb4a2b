// A trial: one call of a runner on known inputs, with every element of C checked.
#pragma once

#include "tool/measure/workbench.h"

typedef enum {
    TRIAL_PASSED,
    TRIAL_WRONG,
    TRIAL_REFUSED, // the launch was; the worker is still fit
    TRIAL_FAULTED, // the call crashed; the worker is spent
} Outcome;

typedef struct {
    Outcome outcome;
    Pass pass;
    Verdict verdict;
    int64_t inputs_changed; // elements of A, B and the extras
    // Of each operand, the gaps that were written. `first_wrong` is an index from its first
    // element.
    Verdict gaps[OPERAND_COUNT];
    bool rms_too_large; // though every element is within its allowance
    double seconds;     // of the call, on the host's clock
    Reason why;         // unless it passed
} Trial;

// Calls the runner under the watchdog, and waits for it.
Trial trial_call(const Workbench *bench, Runner *runner, Operands operands);

// Judges what a call left in operands that were filled for the pass. Changed inputs are put back.
Trial trial_judge(Workbench *bench, Operands operands, Pass pass);

// Fills, calls and judges. The operands may be any that fit the problem.
Trial trial_run(Workbench *bench, Runner *runner, Operands operands, Pass pass, Poison poison);

// The trials that come before the timing: the exact pass under each poison, and the case's other
// passes but the final one. Gives the first that fails, or else the last with the worst error and
// the least time. With --verify off, just a call.
Trial trial_before_timing(Workbench *bench, Runner *runner);

// The relative root-mean-square error; NaN if the reference is all zero.
double trial_rms_error(const Trial *trial);
