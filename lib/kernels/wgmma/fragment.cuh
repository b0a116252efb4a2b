// A as the instruction takes it. Mostly that is a descriptor, but two kinds of A go through
// registers, which saves packing them: one that lies across K in a type that the tensor cores do
// not transpose, and f32 that is yet to be cut in halves.
//
// Across K, the tile is squares of A_LINE rows, each a line for every k. A lane's two rows are
// neighbours in such a line, so one load serves both.
#pragma once

#include "lib/kernels/mma_ptx.cuh"
#include "lib/kernels/split/cut.cuh"
#include "lib/kernels/split/guard.cuh"
#include "lib/kernels/wgmma/instruction.cuh"

DEVICE unsigned offset_in_a(unsigned row, unsigned k) {
    const unsigned line = A_K_MAJOR ? row : row / A_LINE * A_LINE + k,
                   byte = (A_K_MAJOR ? k : row % A_LINE) * (ROW_BYTES / A_LINE);
    return line * ROW_BYTES + (byte ^ line % 8 * 16);
}

DEVICE const uint8_t *tile_of_a(const Stage &stage) {
    return shared_memory + stage.index * STAGE_BYTES;
}

// With q = lane % 4, word i holds the lane's row i % 2, at bytes 4 q + 16 (i / 2) of the atom's K.
// Half of the lanes load their two parts in the other order, or they would meet in the banks.
DEVICE Fragment load_across(const Stage &stage, int top, int atom) {
    const int lane = lane_index(), q = lane % 4;
    const uint8_t *lines = tile_of_a(stage) + atom * (STEP_K / ATOMS) * ROW_BYTES;
    if constexpr (sizeof(Factor) == 4) {
        const int row = top + row_of_sum(0), k = q + q % 2 * 4;
        const uint2 first = *(const uint2 *)(lines + offset_in_a(row, k)),
                    second = *(const uint2 *)(lines + offset_in_a(row, k ^ 4));
        return q % 2 ? Fragment{second.x, second.y, first.x, first.y}
                     : Fragment{first.x, first.y, second.x, second.y};
    } else {
        // A loaded word has both rows at two k. This lane names the line for lanes with q = taker.
        const int matrix = lane / 8, taker = lane % 8 / 2;
        const int k = matrix / 2 * 16 + taker * 4 + (matrix % 2 ^ taker / 2) * 2 + lane % 2;
        uint32_t words[4];
        load_matrices<true>(words, lines + offset_in_a(top, k));
        const unsigned even = q / 2 ? 0x2064 : 0x6420, odd = even + 0x1111;
        return {__byte_perm(words[0], words[1], even), __byte_perm(words[0], words[1], odd),
                __byte_perm(words[2], words[3], even), __byte_perm(words[2], words[3], odd)};
    }
}

// Two atoms of high halves, then two of low. `scales` are those of the lane's two rows.
DEVICE void load_and_cut(Fragment *atoms, const Stage &stage, int top, float2 scales) {
    const unsigned corner = offset_in_a(top + row_of_sum(0), lane_index() % 4 * 2);
    // Each part is 8 of K, in which the lane has two rows of two: in one line, and in the next.
    const auto read = [&](unsigned offset, int part) {
        return *(const float2 *)(tile_of_a(stage) +
                                 (A_K_MAJOR ? offset ^ part * 32 : offset + part * 8 * ROW_BYTES));
    };
#pragma unroll
    for (int part = 0; part < 4; part++) {
        const float2 first = read(corner, part), second = read((corner ^ 16) + ROW_BYTES, part);
        Fragment &high = atoms[part / 2], &low = atoms[part / 2 + 2];
        cut_in_halves(first.x * scales.x, (A_K_MAJOR ? first.y : second.x) * scales.x,
                      part % 2 ? high.z : high.x, part % 2 ? low.z : low.x);
        cut_in_halves((A_K_MAJOR ? second.x : first.y) * scales.y, second.y * scales.y,
                      part % 2 ? high.w : high.y, part % 2 ? low.w : low.y);
    }
}

// A warp's part of A in one tile.
class OperandA {
    float2 scales[SLABS] = {};

  public:
    const int first_row; // within the tile

    DEVICE explicit OperandA(int warp) : first_row(first_row_of(warp)) {}

    DEVICE void start_tile(const Guard &guard, int item, int top) {
        const auto scale = [&](int row) {
            return inverse_power_of_two(stored_scale(guard.a, item, row).undo());
        };
#pragma unroll
        for (int slab = 0; A_UNCUT && slab < SLABS; slab++) {
            const int row = top + first_row + slab * SLAB_ROWS + row_of_sum(0);
            scales[slab] = {scale(row), scale(row + 1)};
        }
    }

    // Atoms `first` and up, of one of the warp's slabs. Uncut, a k-step is loaded whole.
    template <int COUNT>
    DEVICE void load(Fragment (&atoms)[COUNT], const Stage &stage, int slab, int first) const {
        const int top = first_row + slab * SLAB_ROWS;
        if constexpr (A_UNCUT && COUNT == ATOMS)
            load_and_cut(atoms, stage, top, scales[slab]);
#pragma unroll
        for (int i = 0; !A_UNCUT && i < COUNT; i++)
            atoms[i] = A_IN_REGISTERS ? load_across(stage, top, first + i)
                                      : as_fragment(describe<A_K_MAJOR>(
                                            stage.a() + top / SLAB_ROWS * SLAB_BYTES, first + i));
            // Or the compiler could leave some of this until the instructions have begun.
#pragma unroll
        for (int i = 0; A_IN_REGISTERS && i < COUNT; i++)
            pin(atoms[i].x), pin(atoms[i].y), pin(atoms[i].z), pin(atoms[i].w);
    }
};
