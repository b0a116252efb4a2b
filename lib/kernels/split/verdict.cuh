// How the packing kernel's blocks decide whether the whole call falls back. It must for a row that
// is out of range. It also does where a sample of rows suggests that much of C would be abandoned;
// that is only a guess, on which the speed depends but not the accuracy.
#pragma once

#include "lib/kernels/pack/parameters.h"
#include "lib/kernels/split/guard.cuh"

// What a block finds. The votes of the sampled blocks are counted above the flags.
enum : uint32_t { OUT_OF_RANGE = 1, LOSSY = 2, UNEVEN = 4, VOTE = 8 };

DEVICE unsigned sample_gap(const PackJob &job) {
    return CEIL_DIV(job.blocks, PACK_SAMPLES);
}

// Moves the sampled blocks to the front, so that the others may learn the verdict before they
// start.
DEVICE unsigned samples_first(unsigned block, const PackJob &job) {
    const unsigned gap = sample_gap(job);
    if (gap < PACK_SAMPLES)
        return block;
    return block < PACK_SAMPLES ? block * gap : block % gap ? block : block / gap;
}

DEVICE bool means_fallback(uint32_t findings, const PackParameters &all) {
    const unsigned fewest = MIN(MIN(all.a.blocks, all.b.blocks), PACK_SAMPLES);
    return findings & OUT_OF_RANGE || findings / VOTE > MAX(fewest / 4, 1U);
}

// All the block's threads ask together.
DEVICE bool is_known_to_fall_back(const PackParameters &all) {
    return __syncthreads_or(
        threadIdx.x == 0 &&
        means_fallback(((volatile uint32_t *)all.counters)[COUNTER_FINDINGS], all));
}

// One thread of each block reports. True if it is the last to do so.
DEVICE bool report_findings(uint32_t findings, uint32_t *counters) {
    if (findings % VOTE)
        atomicOr(counters + COUNTER_FINDINGS, findings % VOTE);
    if (findings & VOTE)
        atomicAdd(counters + COUNTER_FINDINGS, VOTE);
    if (findings)
        __threadfence();
    return atomicInc(counters + COUNTER_PACKED, gridDim.x - 1) == gridDim.x - 1;
}

// By the last to report, which also leaves the counters clear for the next call.
DEVICE void give_verdict(const PackParameters &all) {
    __threadfence();
    const uint32_t findings = atomicExch(all.counters + COUNTER_FINDINGS, 0);
    const bool falls_back = means_fallback(findings, all);
    *all.guard.state = {falls_back, falls_back || !(findings & LOSSY) || !(findings & UNEVEN),
                        false, 0};
}
