// warp: `outer` with the waiting taken out, the best without tensor cores. A warp takes a compact
// part of the tile, so that its lanes share their 16-byte reads of shared memory; global memory is
// read 16 bytes at a time too; and both kinds of load run ahead of the arithmetic (pipeline.cuh).
//
// A warp's lanes stand 4 x 8, each with 4 x 4 sums: a patch of 16 x 32, which repeats to fill
// WARP_M x WARP_N. Macros: those of pipeline.cuh; ASYNC, to load by cp.async and not through
// registers.
#include "lib/kernels/pipeline/pipeline.cuh"

constexpr int THREAD_M = WARP_M / 4, THREAD_N = WARP_N / 8;
using Four = Vector<Sum, 4>;

// A lane's first row or column. A 16-byte read takes half the time when lanes pair up on it.
template <bool IS_A> DEVICE int lane_start() {
    const int lane = threadIdx.x % WARP_SIZE;
    return 4 * (IS_A ? lane / 16 * 2 + lane % 2 : lane / 2 % 8);
}

// In shared memory a tile is widened and has a row for each k, so a K-major one gets transposed.
template <bool IS_A> struct SimtFeed {
    using Op = Operand<IS_A>;
    static constexpr bool REARRANGES = false;
    // cp.async can transpose only by copying single elements.
    static constexpr int WIDTH = ASYNC && Op::K_MAJOR ? 1 : MIN(Op::PIECE_BYTES / sizeof(In), 4);
    // Eight values of k from each line, and the padding, spread a warp's writes over all banks.
    using TileReader = Reader<IS_A, WIDTH, Op::K_MAJOR ? 8 / WIDTH : WARP_SIZE>;
    using Piece = typename TileReader::Piece;
    struct alignas(16) Buffers {
        Sum at[STAGES][TILE_K][simt_line_length(Op::SIDE, Op::K_MAJOR)];
    };
    using Fragment = Four[(IS_A ? THREAD_M : THREAD_N) / 4];

    TileReader reader;
    Vector<In, WIDTH> held[ASYNC ? 1 : TileReader::PIECES];

    DEVICE SimtFeed(const Gemm &gemm, Share share) : reader(gemm, share) {}

    DEVICE Sum *place(Buffers &buffers, int stage, Piece piece, int element = 0) const {
        const int line = reader.line + piece.down,
                  position = reader.position + piece.along + element;
        return Op::K_MAJOR ? &buffers.at[stage][position][line]
                           : &buffers.at[stage][line][position];
    }

    DEVICE void request(Buffers &buffers, int stage) {
        reader.for_each([&](Piece piece) {
            if constexpr (ASYNC)
                copy_async_or_zero<WIDTH * sizeof(In), Op::SPLITS_SECTORS>(
                    place(buffers, stage, piece), piece.source, piece.exists());
            else
                held[piece.index] =
                    piece.exists() ? *(const Vector<In, WIDTH> *)piece.source : Vector<In, WIDTH>{};
        });
        reader.advance();
    }

    DEVICE void deliver(Buffers &buffers, int stage) {
        if constexpr (!ASYNC)
            reader.for_each([&](Piece piece) {
#pragma unroll
                for (int i = 0; i < WIDTH; i++)
                    *place(buffers, stage, piece, i) = widen(held[piece.index].at[i]);
            });
    }

    DEVICE void rearrange(Buffers &, int) {}

    DEVICE void read(const Buffers &buffers, int stage, int k, Fragment &fragment) const {
        const Sum *first = &buffers.at[stage][k][warp_start<IS_A>() + lane_start<IS_A>()];
#pragma unroll
        for (int i = 0; i < COUNT_OF(fragment); i++)
            fragment[i] = *(const Four *)&first[i * (IS_A ? 16 : 32)];
    }
};

struct SimtCore {
    static constexpr int STEPS = TILE_K;
    static constexpr bool REFILLS_AT_ONCE = false; // a whole turn's arithmetic hides the requests
    template <bool IS_A> using Feed = SimtFeed<IS_A>;

    Sum sums[THREAD_M * THREAD_N / 4][4] = {};

    // Going back and forth keeps one operand the same from each multiply-add to the next, which
    // saves reading its register again.
    DEVICE void multiply(const Feed<true>::Fragment &a, const Feed<false>::Fragment &b) {
#pragma unroll
        for (int i = 0; i < THREAD_M; i++)
#pragma unroll
            for (int across = 0; across < THREAD_N; across++) {
                const int j = i % 2 ? THREAD_N - 1 - across : across;
                add_product(sums[i * THREAD_N / 4 + j / 4][j % 4],
                            conjugate_if<A_CONJUGATED>(a[i / 4].at[i % 4]),
                            conjugate_if<B_CONJUGATED>(b[j / 4].at[j % 4]));
            }
    }

    DEVICE void settle(const Gemm &, Share) {}

    DEVICE bool conclude(const Guard &, Corner) {
        return true;
    }

    DEVICE void write_slab(Slab &slab, int index) const {
#pragma unroll
        for (int i = 0; i < 4; i++)
#pragma unroll
            for (int j = 0; j < THREAD_N; j += 4) {
                const Sum *four = sums[((4 * index + i) * THREAD_N + j) / 4];
                *(Four *)&slab.at[lane_start<true>() + i][lane_start<false>() + 8 * j] =
                    Four{{four[0], four[1], four[2], four[3]}};
            }
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    warp(const __grid_constant__ PipelineParameters parameters) {
    run_gated<SimtCore>(parameters);
}
