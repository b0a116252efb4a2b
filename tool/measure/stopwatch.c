#include "tool/measure/stopwatch.h"

#include "tool/base/watch.h"

#include <stdlib.h>

// Longer graphs take longer to build than they are worth.
#define CALL_LIMIT 256

Stopwatch stopwatch_create(const Workbench *bench, Runner *runner, int calls, bool replay) {
    watch_arm(workbench_timeout(bench), 1);
    Burst *burst =
        bench->machine->burst_create(runner, bench->sets, bench->set_count, calls, replay);
    watch_disarm();
    return (Stopwatch){bench, burst, calls, replay};
}

int stopwatch_calls(double call_seconds, double burst_seconds) {
    // Sets too small to outgrow the cache are then each used once between two evictions.
    _Static_assert(CALL_LIMIT <= SET_LIMIT, "a cold burst must not return to a cached set");
    return (int)fmax(1, fmin(CALL_LIMIT, round(burst_seconds / call_seconds)));
}

bool stopwatch_fit(const Workbench *bench, Runner *runner, double call_seconds,
                   double burst_seconds, bool replay, Stopwatch *stopwatch, Reason *why) {
    enum { TRY_LIMIT = 4 };
    int calls = stopwatch_calls(call_seconds, burst_seconds);
    for (int tries = 1;; tries++) {
        *stopwatch = stopwatch_create(bench, runner, calls, replay);
        if (!stopwatch->burst)
            return true;
        double seconds;
        if (!stopwatch_read(stopwatch, &seconds, why))
            return false;
        calls = stopwatch_calls(seconds, burst_seconds);
        if (tries == TRY_LIMIT || 4 * abs(calls - stopwatch->calls) <= calls)
            return true;
        stopwatch_destroy(stopwatch);
    }
}

bool stopwatch_read(const Stopwatch *stopwatch, double *call_seconds, Reason *why) {
    const Workbench *bench = stopwatch->bench;
    // A burst of several calls lasts milliseconds, so two timeouts cover it.
    watch_arm(workbench_timeout(bench), MIN(stopwatch->calls, 2));
    const bool ran = bench->machine->burst_run(stopwatch->burst, bench->request.cache == CACHE_COLD,
                                               call_seconds, why);
    watch_disarm();
    *call_seconds /= stopwatch->calls;
    return ran;
}

void stopwatch_destroy(Stopwatch *stopwatch) {
    if (stopwatch->burst)
        stopwatch->bench->machine->burst_destroy(stopwatch->burst);
    stopwatch->burst = NULL;
}
