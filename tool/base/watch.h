// The page of memory that the worker shares with its supervisor, and which outlives the worker.
//
// Before each case the supervisor zeroes it and sets `result` to result_blank(). The worker keeps
// `result` up to date, so a row can be written whenever it dies.
#pragma once

#include "lib/base/text.h"
#include "tool/base/result.h"

typedef enum { DEATH_NONE, DEATH_TIMEOUT, DEATH_CRASH } Death;

typedef struct {
    // The supervisor kills the worker after the deadline, unless that is 0. It is on a clock that
    // stands still in a pause: clock_seconds() less `paused_seconds`, which the supervisor keeps.
    _Atomic double deadline, paused_seconds;
    double allowed_seconds; // what the deadline allowed one launch, for the row's detail
    Result result;

    // An investigation expects its experiments to kill workers. While `resumable` is set, the
    // supervisor answers a death by recording it here, clearing `resumable` and `deadline`, and
    // giving the same case to a new worker, with `result` and `checkpoint` as they were left.
    bool resumable;
    Death last_death;
    int last_signal; // that the last worker died of by itself, or 0
    _Alignas(16) unsigned char checkpoint[1 << 18];
} Watch;

// Until a worker attaches the shared page, a private one stands in.
void watch_attach(Watch *shared);
Watch *watch(void);

// Zeroed memory that all workers share, and which outlives both them and their cases.
#define WATCH_STORE_BYTES (64 << 20)
void *watch_store(void);
// Zeroed memory that this process shares with those that it forks later.
void *allocate_shared(size_t bytes);

// Brackets launches, each of which may take `seconds`.
void watch_arm(double seconds, int launches);
void watch_disarm(void);

// The machine has failed us: leaves a skipped result that says how, and exits with this code.
#define EXIT_MACHINE_FAILED 3
_Noreturn void machine_failed(const char *format, ...) PRINTF_LIKE(1);

// Zeroed host memory, or machine_failed().
void *allocate(size_t bytes) __attribute__((returns_nonnull));
