// The library that CUDA loads into a watched program. These are its parts, which run under one
// lock.
#pragma once

#include "tool/program/event.h"

#include <cuda.h>

#define RECORDER_DRIVER_CALLS(X)                                                                   \
    X(cuCtxSynchronize)                                                                            \
    X(cuMemcpy)                                                                                    \
    X(cuMemsetD8)                                                                                  \
    X(cuPointerGetAttribute)                                                                       \
    X(cuStreamGetFlags)                                                                            \
    X(cuKernelGetFunction)                                                                         \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncGetModule)                                                                             \
    X(cuFuncGetParamInfo)                                                                          \
    X(cuModuleGetGlobal)

#define EXPORTED __attribute__((visibility("default")))

typedef struct {
#define DECLARE_CALL(name) __typeof__(name) *(name);
    RECORDER_DRIVER_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
} RecorderDriver;

extern RecorderDriver driver;
// While a graph is being captured, nothing runs and nothing may be waited for.
extern bool capturing;

static inline void *pointer_to(uint64_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static inline bool is_on_stack(uint64_t address) {
    return address - (uint64_t)&address < (uint64_t)8 << 20;
}

// --- log.c ---

// Where a signal handler returns to. The frame below it holds the faulting instruction itself.
extern const void *signal_return;

bool log_open(const char *path);
void log_event(Event event);
// With the program's own part of the stack, and what the driver knows of the event's stream.
void log_call(Event event);
// Writes two characters for each byte and a terminator, and gives the terminator's address.
char *write_hex(char *text, const void *bytes, size_t size);

// --- memory.c ---

// Fills it with UNSET_BYTE.
void memory_add(uint64_t address, size_t bytes, int kind);
// Host memory that already holds something.
void memory_register(uint64_t address, size_t bytes);
// 0 stands for all.
void memory_remove(uint64_t address);
bool memory_is_known(uint64_t address);
// Whether the host can reach it too, being pinned or managed.
bool memory_is_on_host(uint64_t address);
// From there to the end of its allocation, which must be known.
size_t memory_room(uint64_t address);
// Of whole words. It is 0 for zeros, and otherwise hardly ever.
uint64_t digest(const uint64_t *words, size_t bytes);
// False if the module is not the user's.
bool memory_add_variables(CUmodule module);
// Marks the allocations that the words of a parameter lead to.
void memory_reach(const void *bytes, size_t size);
// Before a launch and after it, for what was marked.
void memory_log_states(void);
void memory_log_changes(void);

// --- heap.c ---

// Of the block from malloc() that starts there; 0 if none is known.
size_t heap_block_bytes(uint64_t address);

// --- arrays.c ---

// Sets the copy's `element` and `extent`, and remembers what an upload took.
void arrays_describe(Event *copy);
// The host's memory there is no longer the array that was uploaded.
void arrays_forget(uint64_t address, size_t bytes);
// Before a launch.
void arrays_log_changes(void);

// --- launches.c ---

// `launch` lacks only what the function can tell.
void launch_begin(Event launch, CUfunction function, void **parameters);
void launch_end(CUresult result);

// --- tripwire.c: memory that the GPU has used is protected, to catch the host's first use. ---

void tripwires_open(void);
// Where the GPU only reads, the host may read too.
void tripwire_add(uint64_t address, size_t bytes, bool may_read);
// 0 stands for all.
void tripwire_remove(uint64_t address);
// Around each call of CUDA, which needs the memory itself.
void tripwires_lift(void);
void tripwires_lay(void);
