// The tensor cores transpose only 16-bit types. An A of another type that lies across K reaches
// them through registers, and is transposed on the way there.
//
// Its tile is squares of BLOCK_K rows, each a swizzled line of 128 bytes for every k. A lane's two
// rows are neighbours in such a line, so one load serves both.
#pragma once

#include "kernels/mma_ptx.cuh"
#include "kernels/wgmma/instruction.cuh"

DEVICE const uint8_t *place_of_a(const Stage &stage, int row, int k) {
    const unsigned byte = (unsigned)row % BLOCK_K * sizeof(Factor);
    return shared_memory + stage.index * STAGE_BYTES + (row / BLOCK_K * BLOCK_K + k) * ROW_BYTES +
           (byte ^ k % 8 * 16);
}

// With q = lane % 4, word i holds the lane's row i % 2, at bytes 4 q + 16 (i / 2) of the step's K.
// Half of the lanes load their two parts in the other order, or they would meet in the banks.
DEVICE Fragment load_fragment(const Stage &stage, int slab, int step) {
    const int lane = lane_index(), q = lane % 4;
    const int top = slab * SLAB_ROWS + threadIdx.x / WARP_SIZE % 4 * WARP_ROWS;
    const int step_offset = step * (BLOCK_K / STEPS) * ROW_BYTES;
    if constexpr (sizeof(Factor) == 4) {
        const int row = top + row_of_sum(0), k = q + q % 2 * 4;
        const uint2 first = *(const uint2 *)(place_of_a(stage, row, k) + step_offset),
                    second = *(const uint2 *)(place_of_a(stage, row, k ^ 4) + step_offset);
        return q % 2 ? Fragment{second.x, second.y, first.x, first.y}
                     : Fragment{first.x, first.y, second.x, second.y};
    } else {
        // A loaded word has both rows at two k. This lane names the line for lanes with q = taker.
        const int matrix = lane / 8, taker = lane % 8 / 2;
        const int k = matrix / 2 * 16 + taker * 4 + (matrix % 2 ^ taker / 2) * 2 + lane % 2;
        uint32_t words[4];
        load_matrices<true>(words, place_of_a(stage, top, k) + step_offset);
        const unsigned even = q / 2 ? 0x2064 : 0x6420, odd = even + 0x1111;
        return {__byte_perm(words[0], words[1], even), __byte_perm(words[0], words[1], odd),
                __byte_perm(words[2], words[3], even), __byte_perm(words[2], words[3], odd)};
    }
}
