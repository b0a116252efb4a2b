// Judges a whole program: runs its main(), works out the products that it launches, and replays
// those launches on our inputs.
#pragma once

#include "tool/measure/workbench.h"
#include "tool/user/compile.h"
#include "tool/user/subject.h"

typedef enum {
    PROGRAM_OPEN,         // the subject is ready for the checks, the timing and the diagnosis
    PROGRAM_JUDGED,       // the result is final: the host's part is wrong, or the row is skipped
    PROGRAM_NOT_LAUNCHED, // main() launched no kernel, or not the case's entry; see the detail
    PROGRAM_RECORDED,     // the GPU was vacated for main(), and a new worker must go on from here
} ProgramEnd;

// Opens the case's part. It changes the request's problem to the program's own, and sets the
// result's parts, entry, problem and limits. Its experiments may end the worker, as those of an
// investigation do.
ProgramEnd program_open(const Machine *machine, Case *request, const Compiled *compiled,
                        Workbench **bench, Subject *subject, Result *result);

// Follows the measuring of an open subject, and may withdraw its `ok`.
void program_conclude(const Case *request, Result *result);

// The same subject in a fresh copy of this program, from its Subject.attachment. Nothing is run.
Workbench *program_reopen(const Machine *machine, const Case *request, const Compiled *compiled,
                          Blob attachment, Subject *subject, Reason *why);
