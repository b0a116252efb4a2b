// The PTX of Hopper's asynchronous machinery: mbarriers, TMA and clusters. Shared memory is
// addressed by 32-bit offsets.
#pragma once

#include "lib/kernels/common.cuh"
#include "lib/kernels/wgmma/parameters.h"

DEVICE void barrier_init(uint32_t barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

// Makes new barriers known to TMA and to the cluster.
DEVICE void barriers_publish() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// Arrives, and holds the phase open until TMA has delivered `bytes`.
DEVICE void barrier_expect(uint32_t barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

DEVICE void barrier_arrive(uint32_t barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// At the same barrier in block `rank` of the cluster.
DEVICE void barrier_arrive_at(uint32_t barrier, int rank) {
    asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
                 "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
                 "r"(rank)
                 : "memory");
}

// Arrives when this thread's earlier cp.async copies have landed.
DEVICE void barrier_arrive_after_copies(uint32_t barrier) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

// Writes 32 bytes in block `rank` of the cluster, and arrives at its barrier when they have landed.
DEVICE void send_to_block(int rank, uint32_t to, int4 first, int4 second, uint32_t barrier) {
#define ST_ASYNC "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 "
    asm volatile("{ .reg .b32 to, barrier; mapa.shared::cluster.u32 to, %1, %0;"
                 "mapa.shared::cluster.u32 barrier, %2, %0;"
                 "mbarrier.arrive.expect_tx.shared::cluster.b64 _, [barrier], 32;" ST_ASYNC
                 "[to], {%3, %4, %5, %6}, [barrier];" ST_ASYNC
                 "[to + 16], {%7, %8, %9, %10}, [barrier]; }" ::"r"(rank),
                 "r"(to), "r"(barrier), "r"(first.x), "r"(first.y), "r"(first.z), "r"(first.w),
                 "r"(second.x), "r"(second.y), "r"(second.z), "r"(second.w)
                 : "memory");
#undef ST_ASYNC
}

// Waits for the phase of this parity to end.
DEVICE void barrier_await(uint32_t barrier, int parity) {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
        "@!done bra again; }" ::"r"(barrier),
        "r"(parity)
        : "memory");
}

DEVICE void cluster_sync() {
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// A named barrier is for some of a block's threads. A warp may wait at it, or only arrive.
template <int THREADS> DEVICE void named_barrier_arrive(int number) {
    asm volatile("bar.arrive %0, %1;" ::"r"(number), "n"(THREADS) : "memory");
}

template <int THREADS> DEVICE void named_barrier_sync(int number) {
    asm volatile("bar.sync %0, %1;" ::"r"(number), "n"(THREADS) : "memory");
}

// One lane of a converged warp, in a form that lets the compiler keep what follows uniform.
DEVICE bool is_elected() {
    int elected;
    asm volatile("{ .reg .pred one; elect.sync _|one, 0xFFFFFFFF; selp.b32 %0, 1, 0, one; }"
                 : "=r"(elected));
    return elected;
}

DEVICE void prefetch_to_l1(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

DEVICE void prefetch_map(const EncodedMap &map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// Brings a box into the L2 cache.
DEVICE void tma_prefetch(const EncodedMap &map, int3 at) {
    asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(&map),
                 "r"(at.x), "r"(at.y), "r"(at.z)
                 : "memory");
}

// Beyond the tensor's edges it reads zeros.
DEVICE void tma_load(uint32_t to, const EncodedMap &map, int3 at, uint32_t barrier) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
                 "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(barrier)
                 : "memory");
}

// To the same place, and the same barrier, in each block whose bit is set in `blocks`.
DEVICE void tma_multicast(uint32_t to, const EncodedMap &map, int3 at, uint32_t barrier,
                          uint16_t blocks) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
                 "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(barrier), "h"(blocks)
                 : "memory");
}

// Stores four 8x8 matrices of 16-bit elements, each spread over the warp as sums are, or their
// transposes. Lane 8i + r gives the address of stored row r of matrix i.
template <bool TRANSPOSED> DEVICE void store_matrices(void *row, uint4 words) {
    const uint32_t address = __cvta_generic_to_shared(row);
#define STMATRIX(form)                                                                             \
    asm volatile("stmatrix.sync.aligned.m8n8.x4" form                                              \
                 ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),                             \
                 "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w)                            \
                 : "memory")
    if constexpr (TRANSPOSED)
        STMATRIX(".trans");
    else
        STMATRIX("");
#undef STMATRIX
}

// Each thread that wrote what TMA is to store, or read what it is to overwrite, calls this first.
DEVICE void fence_for_tma() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Stores a box or, with ADDS, has the L2 cache add it to what is there. Beyond the tensor's edges
// it writes nothing. What it writes is the first to leave the cache.
template <bool ADDS> DEVICE void tma_store(const EncodedMap &map, int3 at, uint32_t from) {
#define TMA_STORE(form)                                                                            \
    asm volatile("{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;" form    \
                 ".bulk_group.L2::cache_hint [%0, {%1, %2, %3}], [%4], policy;"                    \
                 "cp.async.bulk.commit_group; }" ::"l"(&map),                                      \
                 "r"(at.x), "r"(at.y), "r"(at.z), "r"(from)                                        \
                 : "memory")
    if constexpr (ADDS)
        TMA_STORE("cp.reduce.async.bulk.tensor.3d.global.shared::cta.add");
    else
        TMA_STORE("cp.async.bulk.tensor.3d.global.shared::cta");
#undef TMA_STORE
}

// Waits until all but this thread's newest PENDING stores have left shared memory.
template <int PENDING> DEVICE void await_tma_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}

// A warpgroup gives up, or takes, registers for each of its threads.
template <int COUNT> DEVICE void shrink_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}

template <int COUNT> DEVICE void grow_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

DEVICE void store_release(uint32_t *word, uint32_t value) {
    asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(word), "r"(value) : "memory");
}

// A whole warp waits until each lane's word is set. Branching as one keeps later code uniform.
DEVICE void await_flags(const uint32_t *word) {
    asm volatile("{ .reg .b32 value; .reg .pred set; again: ld.acquire.gpu.global.u32 value, [%0];"
                 "setp.ne.b32 set, value, 0; vote.sync.all.pred set, set, 0xFFFFFFFF;"
                 "@!set bra.uni again; }" ::"l"(word)
                 : "memory");
}
