// The page of memory that the worker shares with its supervisor, and which outlives the worker.
//
// Before each case the supervisor zeroes it and sets `result` to result_blank(). The worker keeps
// `result` up to date, so a row can be written whenever it dies.
#pragma once

#include "lib/base/text.h"
#include "tool/base/result.h"

typedef enum { DEATH_NONE, DEATH_TIMEOUT, DEATH_CRASH } Death;

typedef struct {
    _Atomic double
        deadline;           // on clock_seconds(); the supervisor kills the worker after it; 0: none
    double allowed_seconds; // what the deadline allowed one launch, for the row's detail
    Result result;

    // An investigation expects its experiments to kill workers. While `resumable` is set, the
    // supervisor answers a death by recording it here, clearing `resumable` and `deadline`, and
    // giving the same case to a new worker, with `result` and `notebook` as they were left.
    bool resumable;
    Death last_death;
    _Alignas(16) unsigned char notebook[1 << 16];
} Watch;

// Until a worker attaches the shared page, a private one stands in.
void watch_attach(Watch *shared);
Watch *watch(void);

// Brackets launches, each of which may take `seconds`.
void watch_arm(double seconds, int launches);
void watch_disarm(void);

// The machine has failed us: leaves a skipped result that says how, and exits with this code.
#define EXIT_MACHINE_FAILED 3
_Noreturn void machine_failed(const char *format, ...) PRINTF_LIKE(1);

// Zeroed host memory, or machine_failed().
void *allocate(size_t bytes) __attribute__((returns_nonnull));
