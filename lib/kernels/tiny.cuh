// tiny: a batch of small products is a copy with some arithmetic. So treat the batch as one stream:
// a block loads ITEMS whole matrices of A and of B, and stores as many of C, all in 16-byte chunks.
// In between, its teams take one matrix each at a time.
//
// The tile covers a whole matrix. The macros are those of narrow/team.cuh.
#pragma once

constexpr bool IS_TINY = true;

#include "lib/kernels/narrow/team.cuh"

constexpr int TEAMS = THREADS / TEAM_THREADS;
static_assert(ITEMS % TEAMS == 0, "a warp's teams must stay together for its shuffles");

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    tiny(const __grid_constant__ Gemm gemm) {
    In *a_buffer = shared_at<In>(0), *b_buffer = shared_at<In>(B_AT);
    // The block with a misaligned operand's last chunk is slow, so it must not be the last to
    // start.
    constexpr bool LAST_GOES_FIRST = !WindowA::IS_IN_CHUNKS || !WindowB::IS_IN_CHUNKS;
    const unsigned group =
        !LAST_GOES_FIRST ? blockIdx.x : (blockIdx.x ? blockIdx.x : gridDim.x) - 1;
    const int first = group * ITEMS, items = MIN(ITEMS, gemm.shape.batch - first);
    const Loader<OperandA> a_loader(gemm.a, gemm.shape.batch, first, items, 0);
    const Loader<OperandB> b_loader(gemm.b, gemm.shape.batch, first, items, 0);
    Storer storer = {WindowC::at(gemm.c, first, 0, 0, items, SIZE_M, SIZE_N)};

    if (blockIdx.x < PREFETCHERS) {
        a_loader.prefetch(0, 1);
        b_loader.prefetch(0, 1);
    }
    await_previous_kernel();
    a_loader.start(a_buffer, 0);
    b_loader.start(b_buffer, 0);
    commit_copies();
    storer.prepare(gemm.shape, 0);
    await_copies<0>();
    const Method method = share_windows(a_buffer, a_loader.part, b_buffer, b_loader.part);

#pragma unroll 1
    for (int item = threadIdx.x / TEAM_THREADS; item < ITEMS; item += TEAMS) {
        Worker worker = new_worker();
        multiply_windows(worker, {a_buffer, a_loader.part.shift, item, 0},
                         {b_buffer, b_loader.part.shift, item, 0}, method);
        stage_tile(worker, gemm.shape, storer.window.shift + item * WindowC::ITEM_PITCH);
    }
    storer.read_old();
    __syncthreads();
    storer.store(gemm.shape);
}
