// What `skinny` and `tiny` share: a team of WAYS_M x WAYS_N x WAYS_K workers computes one tile from
// windows of A and B, and leaves it in shared memory, from where it is stored in whole chunks.
//
//   SIZE_M, SIZE_N, SIZE_K     the problem: as constants, indexing and edges cost next to nothing
//   TILE_M, TILE_N, TILE_K     a team's part of C, and the part of K in one window
//   THREADS, ITEMS, RESIDENT   a block's threads and matrices of the batch; blocks on an SM
//   STAGES                     how many pairs of windows shared memory holds
//   TENSOR                     whether a worker is a warp on the tensor cores, or one thread
//   HALVES                     whether that is for f32 or c64 (halves.cuh)
//   WAYS_M, WAYS_N, WAYS_K     powers of two
//   SLICE, UNROLL              how much of K a worker takes at once; how many slices to unroll
//   SPLITS, CLUSTER            split-K: how many blocks share a tile; that again if they form a
//                              cluster, otherwise 1
//   A_LD, A_STRIDE,            how A is stored and how its window lies (layout.h); the same for B,
//   A_BASE_ALIGN,              and for C or the sums that stand in for it
//   A_PITCH, A_SWIZZLE
//   PREFETCHERS                how many blocks can start while the previous kernel runs
#pragma once

#include "lib/kernels/narrow/result.cuh"
#if TENSOR
#include "lib/kernels/narrow/warp_worker.cuh"
#else
#include "lib/kernels/narrow/thread_worker.cuh"
#endif

constexpr int TEAM_THREADS = WAYS_M * WAYS_N * WAYS_K * (TENSOR ? WARP_SIZE : 1);

DEVICE int worker_index() {
    return threadIdx.x / (TENSOR ? WARP_SIZE : 1);
}

DEVICE int way_k() {
    return worker_index() / (WAYS_M * WAYS_N) % WAYS_K;
}

DEVICE Worker new_worker() {
    return {worker_index() / WAYS_N % WAYS_M, worker_index() % WAYS_N, {}};
}

// Adds this worker's slices of a pair of windows. A warp takes a way to `add` fragments.
template <int UNROLLED, class... Add>
DEVICE void add_slices(Worker &worker, OperandA a, OperandB b, Add... add) {
    constexpr int ROUND = SLICE * WAYS_K, WHOLE = DEPTH / ROUND * ROUND;
    const int first = way_k() * SLICE, depth = DEPTH - first;
    a.first_k = b.first_k = first;
#pragma unroll UNROLLED
    for (int k = 0; k < WHOLE; k += ROUND)
        worker.add_slice<false>(a, b, k, depth, add...);
    if (WHOLE < DEPTH && WHOLE < depth)
        worker.add_slice<DEPTH % SLICE != 0>(a, b, WHOLE, depth, add...);
}

// share_windows() is the barrier after which all may read what each thread has loaded. It says how
// to multiply them, for which only halves have more than one way.
#if HALVES
DEVICE Method share_windows(In *a, const WindowA &a_window, In *b, const WindowB &b_window) {
    return halve_windows(a, a_window, b, b_window, shared_at<Vector<Range, 2>>(SCRATCH_AT));
}

template <int UNROLLED, uint32_t SIGNS, class Add>
DEVICE void add_real_slices(Worker &worker, OperandA a, OperandB b, Add add) {
    add_slices<UNROLLED>(worker, a, b, [&](auto &sums, auto &rows, auto &columns) {
        add_real_terms<SIGNS>(sums, rows, columns, add);
    });
}

DEVICE void multiply_windows(Worker &worker, OperandA a, OperandB b, Method method) {
    if (method.kind == Method::F16_HALVES) {
        add_real_slices<UNROLL, F16_PAIR_SIGNS>(
            worker, a, b, [&](auto &sums, auto &rows, auto &columns) {
                add_f16_halves(sums, rows, columns, method.scale);
            });
    } else if (method.kind == Method::TF32_HALVES) {
        add_real_slices<1, F32_SIGN>(worker, a, b, [](auto &sums, auto &rows, auto &columns) {
            add_tf32_halves(sums, rows, columns);
        });
    } else {
#pragma unroll 1
        for (int k = way_k() * Worker::TERMS; k < DEPTH; k += WAYS_K * Worker::TERMS)
            worker.add_terms(a, b, k);
    }
}
#else
struct Method {};

DEVICE Method share_windows(In *, const WindowA &, In *, const WindowB &) {
    __syncthreads();
    return {};
}

DEVICE void multiply_windows(Worker &worker, OperandA a, OperandB b, Method) {
#if TENSOR
    add_slices<UNROLL>(worker, a, b, [](auto &sums, auto &rows, auto &columns) {
        mma_16x8<In>(sums, rows[0], columns[0]);
    });
#else
    add_slices<UNROLL>(worker, a, b);
#endif
}
#endif

// `place` is that of the item's first element in the window of C.
DEVICE void stage_tile(const Worker &worker, const Shape &shape, int place) {
    place += way_k() / Worker::MERGED * WindowC::SPACE + worker.first_row() * C_PITCH +
             worker.first_column();
    Staged *own = keep_place<Staged>(place, 0).in(shared_at<Staged>(STAGED_AT));
    worker.hand_over([&](int rows, int columns, const Sum *sums) {
        const int row = worker.first_row() + rows, column = worker.first_column() + columns;
        constexpr int WIDTH = MIN(Worker::GROUP, WindowC::ALIGN);
#pragma unroll
        for (int first = 0; first < Worker::GROUP; first += WIDTH) {
            Vector<Sum, WIDTH> values;
#pragma unroll
            for (int e = 0; e < WIDTH; e++)
                values.at[e] = sums[first + e];
            if (way_k() % Worker::MERGED == 0 && (TILE_M <= SIZE_M || row < SIZE_M) &&
                (TILE_N <= SIZE_N || column + first < SIZE_N))
                *(Vector<Staged, WIDTH> *)(own + rows * C_PITCH + columns + first) =
                    to_stage(shape, values, column + first);
        }
    });
}
