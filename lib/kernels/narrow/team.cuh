// What `skinny` and `tiny` share: a team of WAYS_M x WAYS_N x WAYS_K workers computes one tile from
// windows of A and B, and leaves it in shared memory, from where it is stored in whole chunks.
//
//   SIZE_M, SIZE_N, SIZE_K     the problem: as constants, indexing and edges cost next to nothing
//   TILE_M, TILE_N, TILE_K     a team's part of C, and the part of K in one window
//   THREADS, ITEMS, RESIDENT   a block's threads and matrices of the batch; blocks on an SM
//   TENSOR                     whether a worker is a warp on the tensor cores, or one thread
//   HALVES, SCRATCH            whether that is for f32 (halves.cuh); where its shared bytes start
//   WAYS_M, WAYS_N, WAYS_K     powers of two
//   SLICE, UNROLL              how much of K a worker takes at once; how many slices to unroll
//   SPLITS, CLUSTER            how many blocks share a tile's K; that again if they form a cluster,
//                              otherwise 1
//   A_PITCH, A_ALIGN, A_SPACE  A's window, in elements; the same for B and C
//   A_SWIZZLE, B_SWIZZLE       see window.cuh
//   PREFETCHERS                how many blocks can start while the previous kernel runs
#pragma once

#include "lib/kernels/grid.cuh"
#if TENSOR
#include "lib/kernels/narrow/warp_worker.cuh"
#else
#include "lib/kernels/narrow/thread_worker.cuh"
#endif

constexpr int TEAM_THREADS = WAYS_M * WAYS_N * WAYS_K * (TENSOR ? WARP_SIZE : 1);
// Workers that share elements of C each stage a copy of the tile.
constexpr int COPIES = WAYS_K / Worker::MERGED;
// Blocks that share a tile but no cluster store plain sums, for a second kernel to add up.
constexpr bool STORES_SUMS = SPLITS > CLUSTER;
constexpr bool STAGES_RESULTS = COPIES * CLUSTER == 1 && !READS_C && !STORES_SUMS;
using Stored = Either<STORES_SUMS, Sum, Out>::Type;
using Staged = Either<STAGES_RESULTS, Out, Sum>::Type;
using WindowC = Window<Stored, EXTENT_M, EXTENT_N, SIZE_N, C_PITCH, C_ALIGN>;

DEVICE int worker_index() {
    return threadIdx.x / (TENSOR ? WARP_SIZE : 1);
}

DEVICE int way_k() {
    return worker_index() / (WAYS_M * WAYS_N) % WAYS_K;
}

DEVICE Worker new_worker() {
    return {worker_index() / WAYS_N % WAYS_M, worker_index() % WAYS_N, {}};
}

// The barrier after which all may read what each thread has loaded. Its result is for
// multiply_windows().
DEVICE float share_windows(In *a, const OperandA::Part &a_part, In *b,
                           const OperandB::Part &b_part) {
#if HALVES
    return halve_windows(a, a_part, b, b_part, &shared_as<uint8_t>() + SCRATCH);
#else
    __syncthreads();
    return 1;
#endif
}

DEVICE void multiply_windows(Worker &worker, OperandA a, OperandB b, float scale) {
#if HALVES
    worker.scale = scale;
    if (scale == 0) {
#pragma unroll 1
        for (int k = way_k(); k < DEPTH; k += WAYS_K)
            worker.add_term(a, b, k);
        return;
    }
#endif
    constexpr int ROUND = SLICE * WAYS_K, WHOLE = DEPTH / ROUND * ROUND, UNROLLED = UNROLL;
    const int first = way_k() * SLICE, depth = DEPTH - first;
    a.first_k = b.first_k = first;
#pragma unroll UNROLLED
    for (int k = 0; k < WHOLE; k += ROUND)
        worker.add_slice<false>(a, b, k, depth);
    if (WHOLE < DEPTH && WHOLE < depth)
        worker.add_slice<DEPTH % SLICE != 0>(a, b, WHOLE, depth);
}

template <class T> DEVICE T finish(const Shape &shape, Sum sum, const T *old) {
    if constexpr (STORES_SUMS)
        return sum;
    else
        return narrow<T>(scaled(shape, sum, old));
}

template <class T> DEVICE T to_stage(const Shape &shape, Sum sum) {
    if constexpr (STAGES_RESULTS)
        return finish<T>(shape, sum, nullptr);
    else
        return sum;
}

// `tile` is where the first copy of this item's first element goes.
DEVICE void stage_tile(const Worker &worker, const Shape &shape, Staged *tile) {
    tile += way_k() / Worker::MERGED * C_SPACE;
    worker.hand_over([&](int row, int column, const Sum *sums) {
        constexpr int WIDTH = MIN(Worker::GROUP, C_ALIGN);
#pragma unroll
        for (int first = 0; first < Worker::GROUP; first += WIDTH) {
            Vector<Staged, WIDTH> values;
#pragma unroll
            for (int e = 0; e < WIDTH; e++)
                values.at[e] = to_stage<Staged>(shape, sums[first + e]);
            if (way_k() % Worker::MERGED == 0 && (TILE_M <= SIZE_M || row < SIZE_M) &&
                (TILE_N <= SIZE_N || column + first < SIZE_N))
                *(Vector<Staged, WIDTH> *)(tile + row * C_PITCH + column + first) = values;
        }
    });
}

// Adds up WIDTH staged sums, always in the same order: the block's copies of them, or else the
// first copy in each block of the cluster.
template <int WIDTH, bool OF_CLUSTER, class T>
DEVICE Vector<T, WIDTH> sum_of_copies(const T *first) {
    constexpr int COUNT = OF_CLUSTER ? CLUSTER : COPIES;
    Vector<T, WIDTH> total;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        const T *copy = first + i * C_SPACE;
#if CLUSTER > 1
        if (OF_CLUSTER)
            copy = (const T *)__cluster_map_shared_rank(first, i);
#endif
        const auto sums = *(const Vector<T, WIDTH> *)copy;
#pragma unroll
        for (int e = 0; e < WIDTH; e++)
            total.at[e] = i ? total.at[e] + sums.at[e] : sums.at[e];
    }
    return total;
}

template <int WIDTH, class T>
DEVICE void store_piece(const Shape &shape, const T *staged, Stored *c) {
    using Piece = Vector<Stored, WIDTH>;
    Piece values = {};
    if constexpr (STAGES_RESULTS) {
        values = *(const Vector<T, WIDTH> *)staged;
    } else {
        if (READS_C && !STORES_SUMS)
            values = *(const Piece *)c;
        const auto sums = sum_of_copies<WIDTH, (CLUSTER > 1)>(staged);
#pragma unroll
        for (int e = 0; e < WIDTH; e++)
            values.at[e] = finish(shape, sums.at[e], &values.at[e]);
    }
    if constexpr (sizeof values == 16) {
        uint4 bits;
        memcpy(&bits, &values, sizeof bits);
        __stwb((uint4 *)c, bits); // the compiler may break up a plain assignment
    } else {
        *(Piece *)c = values;
    }
}

// `c` points at the window's first element.
DEVICE void store_window(const Shape &shape, const Staged *staged, Stored *c,
                         const WindowC &window) {
    const unsigned sharer = blockIdx.x % CLUSTER * THREADS + threadIdx.x;
    window.for_each_chunk<CLUSTER * THREADS>(sharer, [&](Chunk chunk) {
        if (chunk.first <= 0 && chunk.end >= WindowC::CHUNK)
            store_piece<WindowC::CHUNK>(shape, chunk.in_buffer.in(staged),
                                        c + chunk.own + chunk.fixed);
    });
    window.for_each_end_piece<CLUSTER * THREADS>(sharer, [&](int in_buffer, int64_t in_matrix) {
        store_piece<C_ALIGN>(shape, staged + in_buffer, c + in_matrix);
    });
}
