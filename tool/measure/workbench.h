// One problem set up on a machine: its operands, and the references and baseline that all its
// kernels and tiles share.
#pragma once

#include "tool/base/case.h"
#include "tool/check/extras.h"
#include "tool/machine/machine.h"

typedef enum {
    PASS_EXACT,     // whole numbers, of which the loss of any one shows
    PASS_PRECISION, // few enough real terms for lost bits to show
    PASS_UNIFORM,   // for the rms error, where the final pass has other data
    PASS_GIVEN,     // the user's files, just as they are
    PASS_FINAL,     // the timed data with another A, after the timing
    PASS_COUNT
} Pass;

#define SET_LIMIT 256

// The sums of C's first elements, in one pass.
typedef struct {
    Sums *sums;         // on the machine; allocated on first use
    int64_t room, made; // in elements
} HeldReference;

typedef struct {
    const Machine *machine;
    Case request; // the case being run

    // Copies of the operands, for the timing to rotate through. For a built-in kernel, each operand
    // of the first set ends with an allocation of its own, so that a memory checker sees any
    // overrun.
    Operands sets[SET_LIMIT];
    int set_count;
    char *alone[OPERAND_COUNT]; // those allocations
    char *pool;                 // the other sets, each with A, B and C in that order
    size_t set_bytes;
    void *extras[EXTRA_COUNT];
    size_t spare_bytes; // of the machine's memory, left for a kernel's workspace

    int32_t group_ends[GROUP_LIMIT];
    Given given[2]; // the user's A and B, on the machine

    int64_t band_limit; // the most elements of a reference that are made at once
    HeldReference references[PASS_COUNT];
    Sums *passing_band; // for a band that they have no room for

    bool baseline_sought;
    Runner *baseline; // NULL, for `no_baseline`, where cuBLAS has no right answer
    Reason no_baseline;
    double baseline_rms_error;
} Workbench;

// Refuses storage that no kernel may be given, and items of A or B that overlap in part: the
// checker's data needs each element to be its own.
bool workbench_takes(const Problem *problem, Reason *why);

// Keeps what it holds if the last case had the same problem. NULL, with the reason, if the problem
// is not taken or does not fit; nothing is allocated then.
Workbench *workbench_for(const Machine *machine, const Case *request, Reason *why);

bool workbench_has_pass(const Workbench *bench, Pass pass);
// The user's files, or else the --init data.
Inputs workbench_timed_inputs(const Workbench *bench);
Inputs workbench_inputs(const Workbench *bench, Pass pass, Poison poison);
// Fills A, B, C and the extras, and gives the operands back with the alpha and beta of the inputs.
Operands workbench_fill(const Workbench *bench, const Inputs *inputs, Operands operands);
// Puts back the elements of A, B and the extras that a call changed, and counts them. It also gives
// each operand's gaps that were written. Those that an offset skips have negative indices.
int64_t workbench_restore_inputs(const Workbench *bench, const Inputs *inputs, Operands operands,
                                 Verdict gaps[OPERAND_COUNT]);
// Puts the timed data in every set.
void workbench_fill_sets(Workbench *bench);
// The seconds that one launch may take.
double workbench_timeout(const Workbench *bench);

// A copy on the host, from malloc().
void *workbench_download(const Workbench *bench, Operands operands, Operand operand);
