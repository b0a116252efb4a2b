#include "tool/cli/round.h"

#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/verdict.h"

bool round_drops(const Case *request, Result *result) {
    const double seconds = checkpoint()->attempts[checkpoint()->chosen].seconds;
    result->is_dropped = request->hopeless_seconds > 0 && seconds > request->hopeless_seconds;
    if (result->is_dropped)
        TEXT_SET(result->detail,
                 "dropped: a call took %.3g ms, and the limit had come down to %.3g", 1e3 * seconds,
                 1e3 * request->hopeless_seconds);
    return result->is_dropped;
}

WorkerState round_fail(Subject *subject, const Trial *failure, Result *result) {
    const Checkpoint *progress = checkpoint();
    watch()->resumable = true; // a fault ends this worker, and the next comes back here
    if (failure)
        checkpoint_note_failure(failure);
    watch()->resumable = false;
    const Attempt *attempt = &progress->attempts[progress->chosen];
    *result->limits = '\0';
    if (failure && failure->outcome == TRIAL_REFUSED) {
        TEXT_SET(result->detail, "it cannot be launched: %s", failure->why.text);
    } else if (attempt->ending == ATTEMPT_REFUSED && attempt->cause != CAUSE_ILLEGAL_ADDRESS) {
        TEXT_SET(result->detail, "it cannot be launched: %s", attempt->why);
    } else if (no_launch_fits()) {
        TEXT_SET(result->detail, "no launch that was tried fits; give --block and --tile");
    } else {
        result->status = progress->status;
        TEXT_SET(result->detail, "%s", progress->failure.why.text);
        findings_record(&progress->findings, result);
    }
    // A new worker would lose the compiles under way. The screening's sandbox has kept this one
    // whole.
    if (failure || subject->kind == SUBJECT_BUILTIN)
        return WORKER_SPENT;
    subject_close(subject);
    return WORKER_FIT;
}
