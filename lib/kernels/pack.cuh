// pack: copies A and B, in one launch and at the speed of memory, into the aligned K-major rows
// that TMA and the tensor cores need. For `split` it also scales each row and cuts it into factors.
//
// A thread moves runs of RUN consecutive k. A scheme that scales measures its rows first, so its
// blocks own whole rows, and read them a second time from the cache.
//
//   SCHEME, MODULI              see scheme.h
//   A_ACROSS, B_ACROSS          whether the operand must be transposed
//   A_ALIGNMENT, B_ALIGNMENT    of the starts and ends of its stored lines in bytes, up to 16
#pragma once

#include "lib/kernels/pack/source.cuh"

#define MEASURES (SCHEME == SCHEME_HALVES || SCHEME == SCHEME_RESIDUES)

#if SCHEME == SCHEME_HALVES
#include "lib/kernels/split/halves.cuh"
#elif SCHEME == SCHEME_BYTES
#include "lib/kernels/split/bytes.cuh"
#elif SCHEME == SCHEME_RESIDUES
#include "lib/kernels/split/residues.cuh"
#else
template <bool IS_B>
DEVICE void store_run(uint8_t *row, const PackJob &, int run, const Run &values, Sum) {
    ((Run *)row)[run] = values;
}
#endif

// Calls visit(run, row, values) for runs `first`, `first + stride`... that lie below `end`. All the
// loads are in flight before the first visit.
template <int COUNT, class Source, class Visit>
DEVICE void visit_runs(const Source &source, int first, int stride, int end, Visit visit) {
    typename Source::Raw raw[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        raw[i] = source.load(first + i * stride);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
#pragma unroll
        for (int row = 0; row < Source::ROWS; row++)
            if (first + i * stride < end)
                visit(first + i * stride, row, source.unpack(raw[i], first + i * stride, row));
}

#if MEASURES
// The measure of a whole row. Within a warp, its threads are `stride` apart.
DEVICE RowMeasure join_measures(RowMeasure own, int slot, int lane, const PackJob &job,
                                int stride) {
    using Words = Vector<uint32_t, sizeof own / 4>;
    __shared__ Words shared[PACK_THREADS];
    Words words;
    const auto merge_words = [&](RowMeasure &into) {
        RowMeasure other;
        memcpy(&other, &words, sizeof other);
        into.merge(other);
    };
    for (int distance = stride; distance < stride << job.warp_lanes_log2; distance *= 2) {
        memcpy(&words, &own, sizeof own);
        for (uint32_t &word : words.at)
            word = __shfl_xor_sync(FULL_WARP, word, distance);
        merge_words(own);
    }
    const int slots = PACK_THREADS >> job.lanes_log2,
              warps = 1 << (job.lanes_log2 - job.warp_lanes_log2);
    memcpy(&words, &own, sizeof own);
    if (lane % (1 << job.warp_lanes_log2) == 0)
        shared[(lane >> job.warp_lanes_log2) * slots + slot] = words;
    __syncthreads();
    RowMeasure whole;
    for (int warp = 0; warp < warps; warp++) {
        words = shared[warp * slots + slot];
        merge_words(whole);
    }
    return whole;
}

// The flags that any of the block's threads has found.
DEVICE uint32_t join_findings(uint32_t own) {
    uint32_t findings = 0;
#pragma unroll
    for (uint32_t flag = 1; flag <= (SCHEME == SCHEME_RESIDUES ? UNEVEN : OUT_OF_RANGE); flag *= 2)
        findings |= __syncthreads_or(own & flag) ? flag : 0;
    return findings;
}
#endif

template <bool IS_B, bool ACROSS, class Source>
DEVICE void pack_operand(const PackParameters &all, unsigned block) {
    constexpr int AT_ONCE = runs_at_once(SCHEME, sizeof(In), ACROSS);
    const PackJob &job = IS_B ? all.b : all.a;
#if SCHEME == SCHEME_RESIDUES
    // Residues are dear enough to be worth asking first whether they will be used.
    if (__syncthreads_or(
            threadIdx.x == 0 &&
            means_fallback(((volatile uint32_t *)all.counters)[COUNTER_FINDINGS], all))) {
        if (threadIdx.x == 0 && report_findings(0, all.counters))
            give_verdict(all);
        return;
    }
    block = samples_first(block, job);
#endif
    const int lanes = 1 << job.lanes_log2, slots = PACK_THREADS >> job.lanes_log2;
    // A transposing warp covers a patch that is whole sectors both to read and to write.
    const int warp_lanes = 1 << job.warp_lanes_log2, warp_slots = WARP_SIZE >> job.warp_lanes_log2;
    const unsigned warp = threadIdx.x / WARP_SIZE, in_warp = threadIdx.x % WARP_SIZE,
                   warps_down = slots / warp_slots;
    const int lane =
        ACROSS ? warp / warps_down * warp_lanes + in_warp / warp_slots : threadIdx.x % lanes;
    const int slot =
        ACROSS ? warp % warps_down * warp_slots + in_warp % warp_slots : threadIdx.x / lanes;
    // Neighbouring blocks read neighbouring memory.
    const unsigned inner = ACROSS ? job.blocks_down : job.blocks_along,
                   outer = ACROSS ? job.blocks_along : job.blocks_down;
    const int item = block / inner / outer, down = ACROSS ? block % inner : block / inner % outer;
    const int row = (down * slots + slot) * Source::ROWS;
    const bool inside = row < job.rows;
    const Source source(job, item, row);
    uint8_t *const to = job.to + item * job.item_bytes + row * job.row_bytes;

    Sum scale = 1;
    const auto store = [&](int run, int below, const Run &values) {
#if SCHEME == SCHEME_RESIDUES
        store_magnitudes(job.magnitudes + item * job.plane_bytes + row * job.row_bytes, job.depth,
                         run, values, scale);
#endif
        store_run<IS_B>(to + below * job.row_bytes, job, run, values, scale);
    };
#if MEASURES
    RowMeasure measure;
    int first = lane;
    for (; inside && first < job.runs; first += lanes * AT_ONCE)
        visit_runs<AT_ONCE>(source, first, lanes, job.runs, [&](int, int, const Run &values) {
#pragma unroll
            for (int i = 0; i < RUN; i++)
                measure.add(values.at[i]);
        });
    const RowPlan plan =
        plan_row(join_measures(measure, slot, lane, job, ACROSS ? warp_slots : 1), job.depth);
    scale = plan.scale;
    if (inside && lane == 0)
        scales_of<In>(IS_B ? all.guard.b : all.guard.a, item)[row] = plan.stored;
    uint32_t findings = join_findings(plan.findings);
    if (block % sample_gap(job) == 0 &&
        sample_is_doubtful<IS_B>(all.guard, item, down * slots, plan))
        findings |= VOTE;
    const bool is_last = threadIdx.x == 0 && report_findings(findings, all.counters);
    // Backwards: the end of the row is the likeliest to be in the cache still.
    while (job.row_bytes && (first -= lanes * AT_ONCE) >= 0)
        visit_runs<AT_ONCE>(source, first, lanes, job.runs, store);
    if (is_last)
        give_verdict(all);
#else
    const int along = ACROSS ? block / inner % outer : block % inner;
    if (inside)
        visit_runs<AT_ONCE>(source, along * lanes * AT_ONCE + lane, lanes, job.runs, store);
#endif
}

template <bool IS_B, bool ACROSS, int ALIGNMENT>
DEVICE void pack_operand(const PackParameters &all, unsigned block) {
    if constexpr (ACROSS)
        pack_operand<IS_B, true, AcrossSource<ALIGNMENT>>(all, block);
    else
        pack_operand<IS_B, false, AlongSource<ALIGNMENT>>(all, block);
}

extern "C" __global__ __launch_bounds__(PACK_THREADS,
                                        2) void pack(const __grid_constant__ PackParameters all) {
    await_previous_kernel();
    // A transposing block that measures is slow, so it should not start last.
    constexpr bool B_FIRST = B_ACROSS && !A_ACROSS;
    const unsigned block = blockIdx.x, before = B_FIRST ? all.b.blocks : all.a.blocks;
    const unsigned own = block < before ? block : block - before;
    if ((block < before) == B_FIRST)
        pack_operand<true, B_ACROSS, B_ALIGNMENT>(all, own);
    else
        pack_operand<false, A_ACROSS, A_ALIGNMENT>(all, own);
}
