// How far the investigation of the current case has come. It lies in the Watch, so that a new
// worker can carry on when an experiment has killed the last.
#pragma once

#include "tool/diagnose/findings.h"
#include "tool/measure/trial.h"
#include "tool/user/launches.h"

// A death always moves the investigation on, so it always ends.
typedef enum {
    STAGE_SEARCH,   // for a launch under which the kernel is right
    STAGE_SCORE,    // none was: for the one that comes closest
    STAGE_CHECK,    // the checks and timing that every kernel gets
    STAGE_DIAGNOSE, // experiments between margins, then against guard pages
    STAGE_ADVISE,   // launches other than the one that was asked for
    STAGE_REPORT,
} Stage;

typedef enum {
    ATTEMPT_UNTRIED,
    ATTEMPT_RIGHT,
    ATTEMPT_WRONG,
    ATTEMPT_REFUSED,
    ATTEMPT_CRASHED,
    ATTEMPT_HUNG,
    ATTEMPT_STRAYED, // right between margins, but crashed against a guard page
} Ending;

typedef struct {
    Ending ending;
    Cause cause; // of a crash
    double error, closeness;
    char why[176]; // unless it was right
} Attempt;

typedef struct {
    Stage stage;
    bool started;
    int deaths;          // since the search began, or ended
    Reason crash;        // why the last worker gave up; empty if it was killed
    bool against_guards; // where the operands were then

    Attempt attempts[LAUNCH_LIMIT];
    int trying, chosen; // among the subject's launches

    Status status; // once it has failed
    Trial failure; // the first wrong result
    bool inquired, crashed;
    Findings findings;
} Checkpoint;

Checkpoint *checkpoint(void);

// Takes note of how the last worker died, if one did.
void checkpoint_resume(void);
// Both record why the subject has failed.
void checkpoint_note_ending(const Attempt *attempt);
void checkpoint_note_failure(const Trial *trial);

// A fault has spent the GPU's context: ends this worker, so that the supervisor starts another.
_Noreturn void checkpoint_crash(const Reason *why);
