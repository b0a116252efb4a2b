// Work that is done once for each key, on background threads if it is asked for in time. For one
// caller thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t size; // of the data, which holds the work's inputs and its results
    int cores;   // that it keeps busy
    void (*run)(void *data);
    void (*release)(void *data); // frees what the results own; may be NULL
} TaskKind;

// Returns at once. A task that is new takes a copy of the data.
void task_request(const TaskKind *kind, uint64_t key, const void *data);

// The finished task's data, which lasts until some hundreds of others have been asked for. A launch
// that is being watched is not charged with the wait.
const void *task_await(const TaskKind *kind, uint64_t key, const void *data);
