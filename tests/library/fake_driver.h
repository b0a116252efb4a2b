// Stands in for the driver and the compiler, and keeps count. It runs nothing, and ends the test at
// a call that the real driver would refuse or that would spoil a capture.
#pragma once

#include "lib/runtime/driver.h"

#include <stdatomic.h>

typedef struct {
    int count;
    CUhostFn destructors[4];
    void *objects[4];
} FakeGraph;

struct CUstream_st {
    unsigned long long id;
    cuuint64_t capture; // 0: none
    FakeGraph graph;
    CUcontext context; // NULL: the first GPU's primary one
};

typedef struct {
    atomic_int compilations, modules, allocations, allocations_tried, launches, counters_zeroed;
    atomic_int contexts; // retained
    atomic_int pools, borrowings, resets;
    atomic_size_t free_bytes;
    int refused_launch; // the value of `launches` at which one is refused; 0: none
} Fake;

extern Fake fake;

CUcontext fake_primary_context(CUdevice device);
struct CUstream_st fake_stream(void);
void fake_begin_capture(CUstream stream);
FakeGraph fake_end_capture(CUstream stream);
void fake_destroy_graph(FakeGraph graph);

// Whether this thread has no current context, and the usual capture mode.
bool fake_thread_is_untouched(void);
