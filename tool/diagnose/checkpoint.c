#include "tool/diagnose/checkpoint.h"

#include "tool/base/watch.h"

#include <stdlib.h>
#include <unistd.h>

_Static_assert(sizeof(Checkpoint) <= sizeof((Watch){0}.checkpoint),
               "the checkpoint must fit the Watch");

Checkpoint *checkpoint(void) {
    return (Checkpoint *)watch()->checkpoint;
}

void checkpoint_crash(const Reason *why) {
    checkpoint()->crash = *why;
    _exit(EXIT_FAILURE);
}

// Records how the subject ended a call, unless an earlier failure is the one to report.
static void fail_with(Checkpoint *progress, Status status) {
    if (progress->status == STATUS_OK)
        progress->status = status;
}

void checkpoint_note_ending(const Attempt *attempt) {
    Checkpoint *progress = checkpoint();
    Findings *findings = &progress->findings;
    fail_with(progress, attempt->ending == ATTEMPT_HUNG ? STATUS_TIMEOUT : STATUS_CRASHED);
    if (attempt->ending == ATTEMPT_HUNG) {
        note_evidence(findings, FAULT_HANG, "%s", attempt->why);
        note_cause(findings, FAULT_HANG,
                   "a loop whose counter never reaches its bound, or a wait that nothing ends; if "
                   "it is merely slow, --timeout allows more");
    } else if (attempt->ending == ATTEMPT_REFUSED) {
        note_evidence(findings, FAULT_LAUNCH, "the launch is refused: %s", attempt->why);
    } else if (attempt->cause == CAUSE_MISALIGNED_ADDRESS) {
        note_evidence(findings, FAULT_OUT_OF_BOUNDS, "it crashes on a misaligned address");
        note_cause(findings, FAULT_OUT_OF_BOUNDS,
                   "a vector load or store, such as a float4, where the row length or the offset "
                   "is not a multiple of its size");
    } else if (attempt->ending == ATTEMPT_STRAYED) {
        if (!found(findings, FAULT_OUT_OF_BOUNDS))
            note_evidence(
                findings, FAULT_OUT_OF_BOUNDS,
                "it touches memory outside its matrices, and crashes when that is unmapped");
    } else {
        progress->crashed = true;
        const bool memory = attempt->cause == CAUSE_ILLEGAL_ADDRESS;
        note_evidence(findings, memory ? FAULT_OUT_OF_BOUNDS : FAULT_LAUNCH, "it crashes: %s",
                      attempt->why);
    }
}

static void record_death(Checkpoint *progress, Death death) {
    Attempt attempt = {.ending = progress->against_guards ? ATTEMPT_STRAYED : ATTEMPT_CRASHED,
                       .cause = progress->crash.cause};
    TEXT_SET(attempt.why, "%s",
             *progress->crash.text ? progress->crash.text : "its host code ended the process");
    if (death == DEATH_TIMEOUT) {
        attempt.ending = ATTEMPT_HUNG;
        TEXT_SET(attempt.why, "a launch did not end within %.3g s", watch()->allowed_seconds);
    }
    progress->deaths++;
    progress->crash = (Reason){0};
    progress->against_guards = false;
    if (progress->stage == STAGE_SEARCH || progress->stage == STAGE_SCORE ||
        progress->stage == STAGE_ADVISE) {
        progress->attempts[progress->trying] = attempt;
    } else {
        checkpoint_note_ending(&attempt);
        progress->stage = STAGE_ADVISE;
    }
}

void checkpoint_resume(void) {
    if (watch()->last_death)
        record_death(checkpoint(), watch()->last_death);
    watch()->last_death = DEATH_NONE;
}

void checkpoint_note_failure(const Trial *trial) {
    Checkpoint *progress = checkpoint();
    if (trial->outcome == TRIAL_FAULTED)
        checkpoint_crash(&trial->why);
    if (trial->outcome == TRIAL_REFUSED) {
        Attempt refusal = {.ending = ATTEMPT_REFUSED};
        TEXT_SET(refusal.why, "%s", trial->why.text);
        checkpoint_note_ending(&refusal);
    } else {
        progress->status = STATUS_WRONG;
        progress->failure = *trial;
    }
    progress->stage = found_any(&progress->findings) ? STAGE_REPORT : STAGE_DIAGNOSE;
}
