// Walks an operand along K, a tile at a time, and deals each tile out to the block's threads.
#pragma once

#include "lib/kernels/grid.cuh"

__host__ __device__ constexpr int common_divisor(int a, int b) {
    return b ? common_divisor(b, a % b) : a;
}

// What a block multiplies: its rows of A and columns of B, from first_k up to end_k.
struct Share {
    Corner corner;
    int first_k, end_k;
};

// An operand as both A and B can be seen: a side (M or N) by K. It is stored in lines, which run
// along K if it is K_MAJOR, and along the side if not. Lines start and end on multiples of
// ALIGNMENT bytes.
template <bool IS_A> struct Operand {
    static constexpr int SIDE = IS_A ? TILE_M : TILE_N;
    static constexpr bool K_MAJOR = IS_A ? !A_TRANSPOSED : B_TRANSPOSED;
    static constexpr int ALIGNMENT = IS_A ? A_ALIGNMENT : B_ALIGNMENT;
    static constexpr int PIECE_BYTES = MIN(ALIGNMENT, 16);
    // Two requests then want each 32-byte sector at the end of a line, and the L1 should keep it.
    static constexpr bool SPLITS_SECTORS = ALIGNMENT < 32;
    static constexpr int LINES = K_MAJOR ? SIDE : TILE_K, LENGTH = K_MAJOR ? TILE_K : SIDE;
};

// Threads take pieces of WIDTH elements, up to MOST_ACROSS neighbours along one line.
template <bool IS_A, int WIDTH, int MOST_ACROSS = WARP_SIZE> struct Reader : Operand<IS_A> {
    using Operand<IS_A>::K_MAJOR, Operand<IS_A>::LINES, Operand<IS_A>::LENGTH;
    static constexpr int ACROSS = common_divisor(LENGTH / WIDTH, MOST_ACROSS);
    static constexpr int DOWN = THREADS / ACROSS;
    static constexpr int PIECES_PER_LINE = LENGTH / WIDTH / ACROSS;
    static constexpr int PIECES = CEIL_DIV(LINES, DOWN) * PIECES_PER_LINE; // of one thread

    struct Piece {
        int index;       // among the thread's own
        int down, along; // in lines and elements, from its first
        const In *source;
        bool line_exists;
        int elements_left; // in its line of the matrix; may be negative
        DEVICE bool exists() const {
            return line_exists && elements_left > 0;
        }
    };

    const int line = threadIdx.x / ACROSS, position = threadIdx.x % ACROSS * WIDTH;
    const In *source;
    int pitch, lines_left, elements_left; // the last two count from this thread's first piece

    DEVICE Reader(const Gemm &gemm, Share share) {
        const Shape &shape = gemm.shape;
        const Strides strides = IS_A ? shape.a : shape.b;
        pitch = strides.ld;
        const int side = IS_A ? shape.m : shape.n;
        const int start = IS_A ? share.corner.row : share.corner.column;
        const int first_line = (K_MAJOR ? start : share.first_k) + line;
        const int first_element = (K_MAJOR ? share.first_k : start) + position;
        source = (IS_A ? gemm.a : gemm.b) +
                 index_of(strides, share.corner.item, first_line, first_element);
        lines_left = (K_MAJOR ? side : share.end_k) - first_line;
        elements_left = (K_MAJOR ? share.end_k : side) - first_element;
    }

    template <class Visit> DEVICE void visit_at(Visit visit, int index, int down, int along) const {
        visit(Piece{index, down, along, source + (int64_t)down * pitch + along, down < lines_left,
                    elements_left - along});
    }

    // Calls `visit` with each of this thread's pieces of the current tile.
    template <int UNROLL = PIECES, class Visit> DEVICE void for_each(Visit visit) const {
#pragma unroll UNROLL
        for (int i = 0; i < PIECES; i++) {
            const int down = i / PIECES_PER_LINE * DOWN;
            if (down + DOWN <= LINES || line + down < LINES)
                visit_at(visit, i, down, i % PIECES_PER_LINE * ACROSS * WIDTH);
        }
    }

    // The same for the piece just beyond each line, which the threads of that line take in turn.
    template <class Visit> DEVICE void for_each_beyond(Visit visit) const {
#pragma unroll
        for (int first = 0; first < LINES; first += ACROSS * DOWN) {
            const int down = first + position / WIDTH * DOWN;
            if (line + down < LINES)
                visit_at(visit, 0, down, LENGTH - position);
        }
    }

    DEVICE void advance() {
        source += K_MAJOR ? TILE_K : (int64_t)TILE_K * pitch;
        (K_MAJOR ? elements_left : lines_left) -= TILE_K;
    }
};
