// skinny: with a small M, N or K, a product is a stream of its large matrices through the SMs.
// So keep many loads in flight on every SM, and split K wherever C alone has too few tiles: among a
// block's workers, among the blocks of a cluster, or among any number of blocks, whose sums a
// second kernel adds up. Every sum has a fixed order, so results repeat.
//
// A grouped product comes as a batch of single rows, each of which looks up its B.
//
// A block computes TILE_M x TILE_N of C over 1 / SPLITS of K. Beside narrow/team.cuh's macros:
//
//   GATHER_THREADS, GATHER_WAYS  the second kernel's threads: in a block, and on one element of C
//   ELEMENTS                     of C over the whole batch, for the second kernel
#pragma once

constexpr bool IS_TINY = false;

#include "lib/kernels/narrow/team.cuh"

constexpr int TILES_M = CEIL_DIV(SIZE_M, TILE_M), TILES_N = CEIL_DIV(SIZE_N, TILE_N);
constexpr int STEPS = CEIL_DIV(SIZE_K, TILE_K);
constexpr int AHEAD = steps_ahead(CEIL_DIV(STEPS, SPLITS), STAGES);
// Blocks that share a window of the larger operand run together, so that it is read once.
constexpr bool ROWS_FIRST = SIZE_M < SIZE_N && SIZE_K > SIZE_M;

// A barrier for the block, or its cluster, which orders the use of shared memory.
DEVICE void synchronize_cluster() {
#if CLUSTER == 1
    __syncthreads();
#elif CUDA_RELEASE >= 1208
    // The plain barrier would also wait for global memory.
    asm volatile("fence.release.sync_restrict::shared::cta.cluster;"
                 "barrier.cluster.arrive.relaxed.aligned;"
                 "barrier.cluster.wait.aligned;" ::
                     : "memory");
#else
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
#endif
}

DEVICE unsigned item_of_b(const Shape &shape, unsigned item) {
    if (!GROUPED)
        return item;
    await_previous_kernel();
    return last_group_that(
        shape, [&](int group) { return group_start(shape, shape.batch, group) <= (int)item; });
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    skinny(const __grid_constant__ Gemm gemm) {
    const unsigned split = blockIdx.x % SPLITS, tile = blockIdx.x / SPLITS % (TILES_M * TILES_N);
    const unsigned item = blockIdx.x / (SPLITS * TILES_M * TILES_N);
    const int row = (ROWS_FIRST ? tile % TILES_M : tile / TILES_N) * TILE_M;
    const int column = (ROWS_FIRST ? tile / TILES_M : tile % TILES_N) * TILE_N;
    const int first_step = split * (STEPS / SPLITS) + MIN((int)split, STEPS % SPLITS);
    const int steps = STEPS / SPLITS + ((int)split < STEPS % SPLITS);

    const Loader<OperandA> a_loader(gemm.a, gemm.shape.batch, item, 1, row);
    const Loader<OperandB> b_loader(gemm.b, GROUPED ? gemm.shape.groups : gemm.shape.batch,
                                    item_of_b(gemm.shape, item), 1, column);
    const int64_t matrix = STORES_SUMS ? (int64_t)split * gemm.shape.batch + item : item;
    Storer storer = {WindowC::at((Stored *)gemm.c, matrix, row, column, 1,
                                 within<SIZE_M, TILE_M>(row), within<SIZE_N, TILE_N>(column))};
    const auto k_of = [&](int step) { return STEPS > 1 ? (first_step + step) * TILE_K : 0; };

    const bool prefetches = !GROUPED && blockIdx.x < PREFETCHERS;
    if (prefetches && column == 0)
        a_loader.prefetch(k_of(0), MIN(AHEAD, steps));
    if (prefetches && row == 0)
        b_loader.prefetch(k_of(0), MIN(AHEAD, steps));

    Worker worker = new_worker();
    // The first turns only load. With the wait inside the loop, all set-up comes before it. But a
    // loop would hold the loaders' registers through a lone step, and spill them.
#pragma unroll(STEPS == 1 ? 2 : 1)
    for (int step = -AHEAD, stage = STAGES - AHEAD, free_stage = 0; step < steps; step++) {
        In *a_buffer = shared_at<In>(stage * STAGE_BYTES),
           *b_buffer = shared_at<In>(stage * STAGE_BYTES + B_AT);
        Method method = {};
        if (step >= 0) {
            await_copies<AHEAD - 1>();
            method = share_windows(a_buffer, a_loader.part, b_buffer, b_loader.part);
        } else if (step == -AHEAD) {
            await_previous_kernel();
        }
        if (step + AHEAD < steps) {
            a_loader.start(shared_at<In>(free_stage * STAGE_BYTES), k_of(step + AHEAD));
            b_loader.start(shared_at<In>(free_stage * STAGE_BYTES + B_AT), k_of(step + AHEAD));
        }
        commit_copies();
        if (step + AHEAD == steps - 1) // after the last loads
            storer.prepare(gemm.shape, column);
        if (step >= 0)
            multiply_windows(worker, {a_buffer, a_loader.part.shift, 0, 0},
                             {b_buffer, b_loader.part.shift, 0, 0}, method);
        stage = stage + 1 < STAGES ? stage + 1 : 0;
        free_stage = free_stage + 1 < STAGES ? free_stage + 1 : 0;
    }

    __syncthreads();
    stage_tile(worker, gemm.shape, storer.window.shift);
    storer.read_old();
#if CLUSTER > 1
    if (COPIES > 1) { // a peer's memory is slow to read, so give it one copy
        Sum *staged = shared_at<Sum>(STAGED_AT);
        __syncthreads();
        for (int i = 2 * threadIdx.x; i < WindowC::SPACE; i += 2 * THREADS)
            *(Vector<Sum, 2> *)(staged + i) = sum_of_copies<2, false>(staged + i);
    }
#endif
    synchronize_cluster();
    storer.store(gemm.shape);
    if (CLUSTER > 1) // its shared memory must outlast its peers' reads
        synchronize_cluster();
}

#if SPLITS > CLUSTER
// Adds up the SPLITS copies of the whole batch of C that `skinny` left in `sums`.
extern "C" __global__ void __launch_bounds__(GATHER_THREADS)
    skinny_gather(const __grid_constant__ Gemm gemm) {
    const Sum *sums = (const Sum *)gemm.a;
    constexpr int WIDTH = GATHER_THREADS / GATHER_WAYS;
    __shared__ Sum totals[GATHER_WAYS][WIDTH];
    const int way = threadIdx.x / WIDTH, place = threadIdx.x % WIDTH;
    const int64_t index = (int64_t)blockIdx.x * WIDTH + place;
    const Sum *own = sums + (int64_t)way * ELEMENTS + index;
    const uint64_t line = (uint64_t)index / SIZE_N;
    const int column = (uint64_t)index % SIZE_N;
    Out *c = gemm.c + index_of(gemm.shape.c, line / SIZE_M, line % SIZE_M, column);
    const bool stores = way == 0 && index < ELEMENTS;
    await_previous_kernel();

    const Out old = READS_C && stores ? *c : Out{};
    const Out bias = stores ? bias_of(gemm.shape, column) : Out{};
    Sum total = {};
#pragma unroll 16
    for (int first = 0; first < SPLITS; first += GATHER_WAYS)
        total += index < ELEMENTS && first + way < SPLITS ? own[(int64_t)first * ELEMENTS] : Sum{};
    totals[way][place] = total;
    __syncthreads();
    if (!stores)
        return;
#pragma unroll
    for (int other = 1; other < GATHER_WAYS; other++)
        total += totals[other][place];
    *c = narrow<Out>(scaled(gemm.shape, total, &old, bias));
}
#endif
