// All that has been learnt of the current case. It lies in the Watch, so that a new worker can
// carry on when an experiment has killed the last. That worker starts the screening again, and
// takes the outcome of each experiment from here instead of repeating it.
#pragma once

#include "tool/diagnose/findings.h"
#include "tool/measure/trial.h"
#include "tool/user/subject.h"

#define CANDIDATE_LIMIT 160
#define PROBE_LIMIT 160
#define SHAPE_LIMIT 64

// A death always moves the case on, so it always ends.
typedef enum {
    STAGE_SCREEN,   // and then the measuring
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
    Cause cause; // of a crash or a refusal
    bool scored;
    double error, closeness, seconds;
    char why[200]; // unless it was right
    bool by_host;  // a function itself refused, and `why` is a whole clause
} Attempt;

// What a launch wrote of a C that was all zero, from an A of ones and a B of twos.
typedef struct {
    Attempt attempt;            // right if it ran
    int64_t count, first, last; // the elements, as the checker numbers them
    int64_t period;             // how far on its first few values come again, if they differ; or 0
    int64_t second_run;         // the first after a gap
    int64_t rows;               // that it touched
    double value;               // of the first
    bool uniform, finite;       // all the values
} Footprint;

typedef struct {
    bool started;
    Case asked;
    int guess; // at how a Python function is to be called
    Stage stage;

    // Where a death is recorded; NULL if it would be the subject's failure. Every worker has the
    // Watch at the same address.
    Attempt *pending;
    Reason crash;        // why the last worker gave up; empty if it was killed
    bool against_guards; // where the operands were then

    Footprint footprints[PROBE_LIMIT];
    Attempt attempts[CANDIDATE_LIMIT]; // one for each candidate
    Attempt shapes[SHAPE_LIMIT];

    // What is measured or diagnosed.
    int chosen; // among the candidates
    Problem problem;
    Launch launch;
    bool launch_is_a_guess;

    Status status;         // once it has failed
    Trial failure;         // the first wrong result
    bool abort_is_mallocs; // a function with no assert() of its own has damaged the heap
    bool inquired, crashed, grid_is_short, fails_by_scales;
    char transfer[sizeof((Subject){0}.transfer)];
    Findings findings;
} Checkpoint;

Checkpoint *checkpoint(void);

// Takes note of how the last worker died, if one did.
void checkpoint_resume(void);
// Each records that the subject has failed, and how.
void checkpoint_note_ending(const Attempt *attempt);
void checkpoint_note_failure(const Trial *trial);

// Whether it cost a worker.
bool attempt_was_fatal(const Attempt *attempt);
// Notes what a refusal, a crash or a hang shows.
void attempt_describe(const Attempt *attempt, Findings *findings);

// A fault has spent the GPU's context: ends this worker, so that the supervisor starts another.
_Noreturn void checkpoint_crash(const Reason *why);
