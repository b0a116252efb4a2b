#include "tool/diagnose/checkpoint.h"

#include "tool/base/watch.h"

#include <signal.h>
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

bool attempt_was_fatal(const Attempt *attempt) {
    return attempt->ending >= ATTEMPT_CRASHED;
}

void attempt_describe(const Attempt *attempt, Findings *findings) {
    if (attempt->ending == ATTEMPT_HUNG) {
        note_evidence(findings, FAULT_HANG, "%s", attempt->why);
        note_cause(findings, FAULT_HANG,
                   "a loop whose counter never reaches its bound, or a wait that nothing ends; if "
                   "it is merely slow, --timeout allows more");
    } else if (attempt->ending == ATTEMPT_REFUSED) {
        note_evidence(findings,
                      attempt->cause == CAUSE_ILLEGAL_ADDRESS ? FAULT_OUT_OF_BOUNDS : FAULT_LAUNCH,
                      "%s%s", attempt->by_host ? "" : "the launch is refused: ", attempt->why);
    } else if (attempt->cause == CAUSE_MISALIGNED_ADDRESS) {
        note_evidence(findings, FAULT_OUT_OF_BOUNDS, "it crashes on a misaligned address");
        note_cause(findings, FAULT_OUT_OF_BOUNDS,
                   "a vector load or store, such as a float4, where the row length or the offset "
                   "is not a multiple of its size");
    } else if (attempt->ending != ATTEMPT_STRAYED) {
        note_evidence(findings,
                      attempt->cause == CAUSE_ILLEGAL_ADDRESS ? FAULT_OUT_OF_BOUNDS : FAULT_LAUNCH,
                      "it crashes: %s", attempt->why);
    } else if (!found(findings, FAULT_OUT_OF_BOUNDS)) {
        note_evidence(findings, FAULT_OUT_OF_BOUNDS,
                      "it touches memory outside its matrices, and crashes when that is unmapped");
    }
}

void checkpoint_note_ending(const Attempt *attempt) {
    Checkpoint *progress = checkpoint();
    if (attempt->ending == ATTEMPT_WRONG) {
        Trial trial = {TRIAL_WRONG, PASS_EXACT, .verdict.worst = attempt->error};
        TEXT_SET(trial.why.text, "%s", attempt->why);
        checkpoint_note_failure(&trial);
        return;
    }
    // An earlier failure is the one to report.
    if (progress->status == STATUS_OK)
        progress->status = attempt->ending == ATTEMPT_HUNG ? STATUS_TIMEOUT : STATUS_CRASHED;
    progress->crashed |= attempt->ending == ATTEMPT_CRASHED;
    attempt_describe(attempt, &progress->findings);
    progress->stage = STAGE_ADVISE;
}

void checkpoint_note_failure(const Trial *trial) {
    Checkpoint *progress = checkpoint();
    if (trial->outcome == TRIAL_FAULTED)
        checkpoint_crash(&trial->why);
    if (trial->outcome == TRIAL_REFUSED) {
        Attempt refusal = {ATTEMPT_REFUSED, .cause = trial->why.cause};
        TEXT_SET(refusal.why, "%s", trial->why.text);
        attempt_describe(&refusal, &progress->findings);
    }
    progress->status = trial->outcome == TRIAL_REFUSED ? STATUS_CRASHED : STATUS_WRONG;
    progress->failure = *trial;
    progress->stage = found_any(&progress->findings) ? STAGE_REPORT : STAGE_DIAGNOSE;
}

static Attempt fatal_attempt(const Checkpoint *progress) {
    const int signal = watch()->last_signal;
    Attempt attempt = {progress->against_guards ? ATTEMPT_STRAYED : ATTEMPT_CRASHED,
                       .cause = progress->crash.cause};
    if (watch()->last_death == DEATH_TIMEOUT) {
        attempt.ending = ATTEMPT_HUNG;
        TEXT_SET(attempt.why, "a launch did not end within %.3g s", watch()->allowed_seconds);
    } else if (*progress->crash.text) {
        TEXT_SET(attempt.why, "%s", progress->crash.text);
    } else if (signal) {
        const bool strayed = signal == SIGSEGV || signal == SIGBUS ||
                             (signal == SIGABRT && progress->abort_is_mallocs);
        attempt.cause = strayed ? CAUSE_ILLEGAL_ADDRESS : CAUSE_OTHER;
        TEXT_SET(attempt.why, "its host code dies of signal %d (%s)", signal, strsignal(signal));
    } else {
        TEXT_SET(attempt.why, "its host code ends the process");
    }
    return attempt;
}

void checkpoint_resume(void) {
    Checkpoint *progress = checkpoint();
    if (!watch()->last_death)
        return;
    const Attempt attempt = fatal_attempt(progress);
    if (progress->pending)
        *progress->pending = attempt;
    else if (progress->stage < STAGE_ADVISE)
        checkpoint_note_ending(&attempt);
    else
        progress->stage = STAGE_REPORT;
    progress->pending = NULL;
    progress->crash = (Reason){0};
    progress->against_guards = false;
    watch()->last_death = DEATH_NONE;
}
