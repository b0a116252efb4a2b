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

#include "lib/kernels/complex.cuh"
#include "lib/kernels/pack/source.cuh"

#if SCHEME == SCHEME_HALVES
#include "lib/kernels/split/halves.cuh"
#elif SCHEME == SCHEME_BYTES
#include "lib/kernels/split/bytes.cuh"
#elif SCHEME == SCHEME_RESIDUES
#include "lib/kernels/split/residues.cuh"
#else
template <bool IS_B>
DEVICE void store_run(uint8_t *row, const PackJob &, int run, const Run &values, PartOf<Sum>) {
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
#endif

template <bool IS_B, bool ACROSS, class Source>
DEVICE void pack_operand(const PackParameters &all, unsigned block) {
    constexpr int AT_ONCE = runs_at_once(RUN, sizeof(In), ACROSS);
    const PackJob &job = IS_B ? all.b : all.a;
#if SCHEME == SCHEME_RESIDUES
    // Residues are dear enough to be worth asking first whether they will be used.
    if (is_known_to_fall_back(all)) {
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

    PartOf<Sum> scale = 1;
    const auto store = [&](int run, int below, Run values) {
#pragma unroll
        for (Word &value : values.at)
            value = conjugate_if < IS_B ? B_CONJUGATED : A_CONJUGATED > (value);
#if SCHEME == SCHEME_RESIDUES
        store_magnitudes(job.magnitudes + item * job.plane_bytes + row * job.row_bytes, job.depth,
                         run, values, scale);
#endif
        store_run<IS_B>(to + below * job.row_bytes, job, run, values, scale);
    };
#if MEASURES
    __shared__ uint32_t tallies[PACK_THREADS]; // for each slot
    tallies[threadIdx.x] = 0;
    ThreadMeasure measure;
    for (int first = lane; inside && first < job.runs; first += lanes * AT_ONCE)
        visit_runs<AT_ONCE>(source, first, lanes, job.runs, [&](int, int, const Run &values) {
#pragma unroll
            for (int i = 0; i < RUN; i++)
                measure.add(values.at[i]);
        });
    const RowPlan plan = plan_row(join_measures(measure, slot, lane, job, ACROSS ? warp_slots : 1),
                                  measure, job, tallies[slot]);
    scale = plan.scale;
    constexpr int COPIES = IS_B ? Cell<In>::STRETCH : 1;
    for (int copy = 0; inside && lane == 0 && copy < COPIES; copy++)
        scales_of<PartOf<In>>(IS_B ? all.guard.b : all.guard.a, item)[COPIES * row + copy] =
            plan.stored;
    // A transposing block has taken so long that the samples may have spoken meanwhile.
    const bool is_in_vain = SCHEME == SCHEME_RESIDUES && ACROSS && is_known_to_fall_back(all);
    const bool stores = inside && job.row_bytes && !is_in_vain;
    uint32_t findings = plan.findings;
    if (block % sample_gap(job) == 0 &&
        sample_is_doubtful<IS_B>(all.guard, item, down * slots, plan))
        findings |= VOTE;
    const bool is_last = threadIdx.x == 0 && report_findings(findings, all.counters);
    // Backwards: the end of the row is the likeliest to be in the cache still.
    const int turn = lanes * AT_ONCE;
    for (int first = ((job.runs - 1) & -turn) + lane; stores && first >= 0; first -= turn)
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
    const PackJob &first = B_FIRST ? all.b : all.a, &second = B_FIRST ? all.a : all.b;
    // But the other operand's samples go ahead of it.
    const int block = blockIdx.x,
              ahead = SCHEME == SCHEME_RESIDUES ? MIN(second.blocks, PACK_SAMPLES) : 0;
    const bool is_of_first = block >= ahead && block - ahead < first.blocks;
    const unsigned own = block - (is_of_first ? ahead : block < ahead ? 0 : first.blocks);
    if (is_of_first == B_FIRST)
        pack_operand<true, B_ACROSS, B_ALIGNMENT>(all, own);
    else
        pack_operand<false, A_ACROSS, A_ALIGNMENT>(all, own);
}
