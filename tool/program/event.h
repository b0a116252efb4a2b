// One thing that a watched program did. The recorder writes each as a line of text: its kind, then
// `name=value` for every field that is not zero.
#pragma once

#include "lib/base/portable.h"

// The recorder finds the paths of its two files in these environment variables. The second lists
// the symbols of the program's __device__ variables, one to a line.
#define RECORDING_VARIABLE "GEMMBENCH_RECORDING"
#define SYMBOLS_VARIABLE "GEMMBENCH_SYMBOLS"

// Fresh memory is filled with this, so that what was never written can be told.
#define UNSET_BYTE 0xF7

#define EVENT_KINDS(X)                                                                             \
    X(START, start) /* of the recorder; with an `error`, it cannot work for want of `call` */      \
    X(ALLOCATE, allocate)   /* the area `to` of `memory`; a variable has a `symbol` */             \
    X(FREE, free)           /* `to`, or everything if that is 0 */                                 \
    X(COPY, copy)           /* `value` is the cudaMemcpyKind */                                    \
    X(SET, set)             /* the area `to`, with the byte `value` */                             \
    X(LAUNCH, launch)       /* of `symbol`; `bytes` holds its parameters, with commas between */   \
    X(STATE, state)         /* of an allocation that the launch can reach: its CONTENTS_... */     \
    X(UNSET, unset)         /* an area of such an allocation that nothing has written */           \
    X(CHANGED, changed)     /* the launch changed the allocation at `to` */                        \
    X(END, end)             /* of the launch; `value`: it was refused, and never ran */            \
    X(WAIT, wait)           /* by the host: for `stream`, for `marker`, or for ALL_STREAMS */      \
    X(MARK, mark)           /* cudaEventRecord() */                                                \
    X(FOLLOW, follow)       /* cudaStreamWaitEvent() */                                            \
    X(TOUCH, touch)         /* the host's first use of `to` since the GPU wrote there */           \
    X(OVERWRITE, overwrite) /* the host's first write to `to` since the GPU read there */          \
    X(REFILL, refill)       /* of `from`, since its upload to `to`; `value`: it is on the stack */ \
    X(GRAPH, graph)         /* cudaGraphLaunch() */                                                \
    X(FAILURE, failure)     /* of any other call */                                                \
    X(CRASH, crash)         /* of the host's code, on the address `to` */                          \
    X(EXIT, exit) /* added once it is over: an ENDING_..., with a code or a signal in `error` */

typedef enum {
#define DECLARE_KIND(upper, lower) EVENT_##upper,
    EVENT_KINDS(DECLARE_KIND) EVENT_KIND_COUNT
#undef DECLARE_KIND
} EventKind;

enum { CONTENTS_VARIED, CONTENTS_ZERO, CONTENTS_CONSTANT };
enum {
    ENDING_EXITED,
    ENDING_PASSED, // and printed that its own check had passed
    ENDING_FAILED, // by its exit code, an assertion or its own words
    ENDING_KILLED, // by a signal of its own making
    ENDING_STOPPED // by us
};
enum { MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED };
enum { COPY_ON_HOST, COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE, COPY_ANYWHERE };
#define ALL_STREAMS UINT64_MAX

// An area is `rows` rows of `width` bytes, each a pitch after the last. `unordered` marks a stream
// that does not wait for the default one, and `captured` work that went into a graph. A copy's
// `extent` is the bytes from its address on the host to the end of that array, if they are known.
// That of a state is the bytes that are filled, if only zeros follow them.
// clang-format off
#define EVENT_NUMBERS(X)                                                                           \
    X(to) X(to_pitch) X(from) X(from_pitch) X(width) X(rows) X(value) X(memory) X(extent)                    \
    X(stream) X(unordered) X(async) X(captured) X(marker)                                          \
    X(grid_x) X(grid_y) X(grid_z) X(block_x) X(block_y) X(block_z) X(cluster) X(cooperative)       \
    X(shared) X(static_shared) X(allowed_shared) X(registers) X(thread_limit)                      \
    X(error)
// clang-format on

// `bytes` is in hexadecimal. `stack` is return addresses with commas between, the innermost first,
// and `place` the line of source that they stand for. `element` is the type that the host declares
// for its side of a copy, such as f64.
#define EVENT_TEXTS(X) X(call) X(element) X(symbol) X(bytes) X(stack) X(place)

typedef struct {
    EventKind kind;
#define DECLARE_NUMBER(name) uint64_t name;
    EVENT_NUMBERS(DECLARE_NUMBER)
#undef DECLARE_NUMBER
#define DECLARE_TEXT(name) const char *name;
    EVENT_TEXTS(DECLARE_TEXT)
#undef DECLARE_TEXT
} Event;
