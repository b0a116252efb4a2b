#include "tests/shim/threads.h"

#include "lib/base/text.h"
#include "tool/base/notice.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <ucontext.h>

#define LANES 32
#define THREAD_LIMIT 1024
#define STACK_BYTES ((size_t)256 * 1024)
#define COPY_LIMIT 1024
#define GARBAGE 0xFF // a NaN in every floating-point type

typedef struct {
    void *to;
    uint8_t data[16];
    int bytes, group;
} Copy;

typedef void *JumpBuffer[5];
typedef enum { READY, AWAITS_WARP, AWAITS_BLOCK, DONE } State;

typedef struct {
    JumpBuffer resume;
    void *stack;
    State state;
    unsigned exchanges;
    Copy copies[COPY_LIMIT]; // a queue
    int copies_started, copies_landed, groups;
} Thread;

Dim threadIdx, blockIdx, blockDim, gridDim;
// Kernels declare it `extern __shared__`.
_Alignas(1024) _Thread_local uint8_t dynamic_shared[256 * 1024];

static Thread threads[THREAD_LIMIT], *running;
static JumpBuffer scheduler;
static KernelCall *kernel_call;
static void **kernel_args;
static int votes, counted_votes;

static void require(bool condition, const char *otherwise) {
    if (condition)
        return;
    notice("block %u, thread %u: %s", blockIdx.x, threadIdx.x, otherwise);
    abort();
}

// swapcontext() would make a system call at each of millions of switches. The sanitizer is kept out
// because it would take a jump for the end of the frames below it.
#define SWITCHES_STACK __attribute__((noinline, no_sanitize("address", "undefined")))

SWITCHES_STACK static void jump(JumpBuffer to) {
    __builtin_longjmp(to, 1);
}

SWITCHES_STACK static void pass_control(JumpBuffer from, JumpBuffer to, const ucontext_t *start) {
    if (__builtin_setjmp(from))
        return;
    if (start)
        setcontext(start);
    jump(to);
}

static void wait_in(State state) {
    running->state = state;
    pass_control(running->resume, scheduler, NULL);
}

static void thread_main(void) {
    for (;;) {
        kernel_call(kernel_args);
        wait_in(DONE);
    }
}

static void run_thread(unsigned index) {
    running = &threads[index];
    threadIdx =
        (Dim){index % blockDim.x, index / blockDim.x % blockDim.y, index / blockDim.x / blockDim.y};
    static ucontext_t start;
    const bool is_new = !running->stack;
    if (is_new) {
        getcontext(&start);
        running->stack = malloc(STACK_BYTES);
        start.uc_stack = (stack_t){.ss_sp = running->stack, .ss_size = STACK_BYTES};
        makecontext(&start, thread_main, 0);
    }
    pass_control(scheduler, running->resume, is_new ? &start : NULL);
}

static int release(int first, int count, State state) {
    int released = 0;
    for (int i = first; i < first + count; i++)
        if (threads[i].state == state) {
            threads[i].state = READY;
            released++;
        }
    return released;
}

static int nth(int i, int count, bool backwards) {
    return backwards ? count - 1 - i : i;
}

static void run_warp(int first, int lanes, bool backwards) {
    do {
        unsigned states = 0;
        for (int i = 0; i < lanes; i++) {
            const int index = first + nth(i, lanes, backwards);
            if (threads[index].state == READY)
                run_thread(index);
            states |= 1U << threads[index].state;
        }
        require(!(states >> AWAITS_WARP & states >> AWAITS_BLOCK & 1),
                "some lanes wait for the warp, and others for the block");
    } while (release(first, lanes, AWAITS_WARP));
}

static void run_block(int count, bool backwards) {
    for (int i = 0; i < count; i++) {
        Thread *thread = &threads[i];
        thread->state = READY;
        thread->exchanges = thread->copies_started = thread->copies_landed = thread->groups = 0;
    }
    const int warps = CEIL_DIV(count, LANES);
    do {
        for (int i = 0; i < warps; i++) {
            const int first = nth(i, warps, backwards) * LANES;
            run_warp(first, MIN(count - first, LANES), backwards);
        }
        counted_votes = votes;
        votes = 0;
    } while (release(0, count, AWAITS_BLOCK));
}

void shim_launch(KernelCall *call, void **args, Dim grid, Dim block, unsigned shared_bytes,
                 bool backwards) {
    const int count = (int)(block.x * block.y * block.z), blocks = (int)(grid.x * grid.y * grid.z);
    require(count > 0 && count <= THREAD_LIMIT && blocks > 0 && grid.y <= UINT16_MAX &&
                grid.z <= UINT16_MAX,
            "no GPU would accept this launch");
    kernel_call = call;
    kernel_args = args;
    gridDim = grid;
    blockDim = block;
    ASAN_POISON_MEMORY_REGION(dynamic_shared, sizeof dynamic_shared);
    ASAN_UNPOISON_MEMORY_REGION(dynamic_shared, shared_bytes);
    for (int i = 0; i < blocks; i++) {
        const unsigned index = nth(i, blocks, backwards);
        blockIdx = (Dim){index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y};
        memset(dynamic_shared, GARBAGE, shared_bytes);
        run_block(count, backwards);
    }
    ASAN_UNPOISON_MEMORY_REGION(dynamic_shared, sizeof dynamic_shared);
}

int shim_block_barrier(bool vote) {
    votes += vote;
    wait_in(AWAITS_BLOCK);
    return counted_votes;
}

int shim_lane(void) {
    return (int)(running - threads) % LANES;
}

// Two sets take turns, since a lane makes its next offer before the others have read this one.
const Offer *shim_warp_exchange(const void *offer, size_t bytes) {
    static Offer sets[2][LANES];
    Offer *const set = sets[running->exchanges++ % 2];
    require(bytes <= sizeof *set, "an offer is too large");
    memcpy(&set[shim_lane()], offer, bytes);
    wait_in(AWAITS_WARP);
    return set;
}

void shim_copy_async(void *to, const void *from, int bytes, int valid_bytes) {
    require(valid_bytes >= 0 && valid_bytes <= bytes, "cp.async has a bad source size");
    require((uintptr_t)to % bytes == 0 && (!valid_bytes || (uintptr_t)from % bytes == 0),
            "cp.async is misaligned");
    require(running->copies_started - running->copies_landed < COPY_LIMIT, "too many copies");
    Copy *copy = &running->copies[running->copies_started++ % COPY_LIMIT];
    *copy = (Copy){.to = to, .bytes = bytes, .group = running->groups};
    if (valid_bytes) { // compute-sanitizer counts the whole copy as read
        memcpy(copy->data, from, bytes);
        memset(copy->data + valid_bytes, 0, bytes - valid_bytes);
    }
    memset(to, GARBAGE, bytes);
}

void shim_commit_copies(void) {
    running->groups++;
}

void shim_await_copies(int pending_groups) {
    for (; running->copies_landed < running->copies_started; running->copies_landed++) {
        const Copy *copy = &running->copies[running->copies_landed % COPY_LIMIT];
        if (copy->group >= running->groups - pending_groups)
            break;
        memcpy(copy->to, copy->data, copy->bytes);
    }
}
