// The worker process, as its parent sees it. There is at most one, and it serves at most one GPU.
//
// A CUDA fault is sticky and a hang ends only with its process, so all that touches CUDA runs
// there.
#pragma once

#include "tool/cli/bench.h"

typedef struct {
    enum { ORDER_DESCRIBE, ORDER_PREPARE, ORDER_RUN } kind;
    Case request; // ORDER_DESCRIBE reads only its device
} Order;

typedef struct {
    Death death;   // DEATH_NONE: the worker answered. Otherwise it is gone, and `why` says how
    int exit_code; // of a worker that exited by itself, or -1
    Reason why;
    bool described;
    Device device;
    WorkerState state;
} Answer;

// The page that every worker shares with this process.
Watch *worker_watch(void);
bool worker_is_alive(void);
// Starts a worker if there is none, and waits for its answer or its end, calling `tick` meanwhile.
Answer worker_ask(const Order *order, void (*tick)(void));
// Ends the worker and all that it started.
void worker_stop(void);
