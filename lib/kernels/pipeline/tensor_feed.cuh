// An operand's way from global memory to the fragments of mma.sync. A tile lies in shared memory as
// it is stored, and is transposed, where need be, as it is read.
#pragma once

#include "lib/kernels/edge_chunk.cuh"
#include "lib/kernels/pipeline/pipeline.cuh"
#include "lib/kernels/realign.cuh"

// What one register, or for f64 and c128 one element, of a fragment holds.
template <class T> struct WordOf { using Type = uint32_t; };
template <> struct WordOf<f64> { using Type = double; };
template <> struct WordOf<c128> { using Type = c128; };
using Word = WordOf<In>::Type;
constexpr int STEP_K = 8 * sizeof(Word) / sizeof(In);

template <bool IS_A> struct TensorFeed {
    using Op = Operand<IS_A>;
    static constexpr int BYTES = sizeof(In), LINE_BYTES = Op::LENGTH * BYTES;
    static constexpr int WARP_SIDE = IS_A ? WARP_M : WARP_N;

    static constexpr bool REARRANGES = lines_need_shifting(Op::ALIGNMENT);
    static constexpr bool STARTS_MISALIGNED = IS_A ? A_STARTS_MISALIGNED : B_STARTS_MISALIGNED;
    static constexpr int PIECE_BYTES = REARRANGES ? 16 : Op::PIECE_BYTES;
    // ldmatrix transposes 16-bit elements only. Wider ones are read singly. Bytes go through it in
    // pairs, after which a lane has rows 2g and 2g + 1 in place of g and g + 8.
    static constexpr bool READS_SINGLY = BYTES >= 8 || (BYTES == 4 && !Op::K_MAJOR);
    static constexpr bool READS_PAIRS = BYTES == 1 && !Op::K_MAJOR;

    // Lines that lie 16 apart are misaligned alike, so a thread that shifts lines gets only such.
    using TileReader =
        Reader<IS_A, PIECE_BYTES / BYTES, REARRANGES ? common_divisor(THREADS / 16, 8) : WARP_SIZE>;
    using Piece = typename TileReader::Piece;
    using Chunk = Vector<uint32_t, 4>;
    using Fragment = Word[WARP_SIDE / 16][4];

    struct Aligned {
        uint8_t tiles[STAGES][Op::LINES * LINE_BYTES];
    };
    struct Misaligned {
        uint8_t tiles[1][Op::LINES * LINE_BYTES];
        Chunk landed[STAGES][Op::LINES][landed_chunks(LINE_BYTES)];
    };
    template <bool IS_MISALIGNED, class = void> struct BuffersIf : Aligned {};
    template <class Void> struct BuffersIf<true, Void> : Misaligned {};
    using Buffers = BuffersIf<REARRANGES>;

    static_assert(sizeof(Buffers) ==
                  tensor_buffer_bytes(STAGES, Op::LINES, LINE_BYTES, Op::ALIGNMENT));

    TileReader reader;
    const In *first; // element of the operand
    // Of its lines, in bytes. It is the same in every tile, as those lie a multiple of 16 apart.
    const int skew = (uint64_t)reader.source % 16;

    DEVICE TensorFeed(const Gemm &gemm, Share share)
        : reader(gemm, share), first(IS_A ? gemm.a : gemm.b) {}

    // The chunks of a line are shuffled by a key, which differs among the lines that are read
    // together, so that those fall in different banks. The place asked for lies `down` lines and
    // `along` elements past a lane's own. Those two are constants, and whole periods of the shuffle
    // are kept out of it, so that they become offsets in the instruction and take no register.
    static DEVICE uint8_t *place(Buffers &buffers, int stage, unsigned line, unsigned position,
                                 unsigned down, unsigned along) {
        constexpr unsigned SPAN = common_divisor(LINE_BYTES, 128);
        constexpr unsigned PERIOD = READS_SINGLY ? 4 : READS_PAIRS ? 16 : 8;
        line += down % PERIOD;
        const unsigned key = BYTES == 16    ? line % 2 * 4 + (line & 2)
                             : READS_SINGLY ? line % 4 * 2
                             : READS_PAIRS  ? line % 2 + line / 4 % 4 * 2
                                            : line % 8;
        const unsigned byte = (position * BYTES + along * BYTES % SPAN) ^ key / (128 / SPAN) * 16;
        return buffers.tiles[REARRANGES ? 0 : stage] + (line * LINE_BYTES + byte) +
               (down / PERIOD * PERIOD * LINE_BYTES + along * BYTES / SPAN * SPAN);
    }

    DEVICE uint8_t *place(Buffers &buffers, int stage, Piece piece) const {
        return place(buffers, stage, reader.line, reader.position, piece.down, piece.along);
    }

    DEVICE Chunk *landing(Buffers &buffers, int stage, Piece piece) const {
        return &buffers.landed[stage][reader.line + piece.down]
                              [(reader.position + piece.along) * BYTES / 16];
    }

    // Whether this tile may have a chunk that reaches beyond the operand.
    DEVICE bool is_at_edge() const {
        constexpr int CHUNK = 16 / BYTES;
        return (STARTS_MISALIGNED && reader.source - first < CHUNK) ||
               (reader.elements_left < Op::LENGTH + CHUNK && reader.lines_left < Op::LINES + CHUNK);
    }

    template <bool AT_EDGE> DEVICE void copy_chunk(void *to, const void *from, int bytes) const {
        if constexpr (AT_EDGE)
            copy_chunk_within(to, from, bytes, first, (const uint8_t *)from + bytes);
        else
            copy_async<16>(to, from, bytes);
    }

    template <bool AT_EDGE> DEVICE void land(Buffers &buffers, int stage, Piece piece) const {
        const int bytes = MAX(MIN(MIN(piece.elements_left, 16) * BYTES + skew, 16), 0);
        if (piece.line_exists)
            copy_chunk<AT_EDGE>(landing(buffers, stage, piece),
                                (const uint8_t *)piece.source - skew, bytes);
        else if (!Op::K_MAJOR) // otherwise it reaches only sums that are never stored
            *landing(buffers, stage, piece) = {};
    }

    // For lines that start or end inside a chunk.
    template <bool AT_EDGE> DEVICE void request_ragged(Buffers &buffers, int stage) const {
        constexpr int UNROLL = AT_EDGE ? 1 : TileReader::PIECES;
        if constexpr (REARRANGES) {
            const auto land_piece = [&](Piece piece) { land<AT_EDGE>(buffers, stage, piece); };
            reader.template for_each<UNROLL>(land_piece);
            reader.for_each_beyond(land_piece);
        } else {
            reader.template for_each<UNROLL>([&](Piece piece) {
                const int bytes = piece.exists() ? MIN(piece.elements_left, 16 / BYTES) * BYTES : 0;
                copy_chunk<AT_EDGE>(place(buffers, stage, piece), piece.source, bytes);
            });
        }
    }

    DEVICE void request(Buffers &buffers, int stage) {
        if constexpr (REARRANGES || (PADDED && PIECE_BYTES == 16)) {
            if (is_at_edge())
                request_ragged<true>(buffers, stage);
            else
                request_ragged<false>(buffers, stage);
        } else {
            reader.for_each([&](Piece piece) {
                copy_async_or_zero<PIECE_BYTES, Op::SPLITS_SECTORS>(place(buffers, stage, piece),
                                                                    piece.source, piece.exists());
            });
        }
        reader.advance();
    }

    DEVICE void deliver(Buffers &, int) {}

    // The 16 bytes that start `skew` into a pair of chunks.
    DEVICE Chunk unskewed(const Chunk *pair) const {
        auto words = *(const Vector<uint32_t, 8> *)pair;
        drop_bytes<4, Op::ALIGNMENT>(words.at, skew);
        return *(const Chunk *)words.at;
    }

    // All reads come first: the compiler would not move one above a write.
    DEVICE void rearrange(Buffers &buffers, int stage) {
        if constexpr (REARRANGES) {
            Chunk chunks[TileReader::PIECES];
            reader.for_each([&](Piece piece) {
                chunks[piece.index] = unskewed(landing(buffers, stage, piece));
            });
            reader.for_each(
                [&](Piece piece) { *(Chunk *)place(buffers, stage, piece) = chunks[piece.index]; });
        }
    }

    // Of the four words for 16 of the side, which half of those and of the step's K each is from.
    // For B, they are the operands of two instructions.
    static DEVICE unsigned side_half(unsigned word) {
        return IS_A ? word % 2 : word / 2;
    }
    static DEVICE unsigned k_half(unsigned word) {
        return IS_A ? word / 2 : word % 2;
    }

    // Where, among those 16, index 0 to 7 of a half really lies.
    static DEVICE int position_in_16(int half, int index) {
        return READS_PAIRS ? 2 * index + half : 8 * half + index;
    }

    template <class T>
    static DEVICE void read_16(Buffers &buffers, int stage, unsigned side, unsigned k,
                               T (&words)[4]) {
        const unsigned lane = threadIdx.x % WARP_SIZE, matrix = lane / 8, row = lane % 8;
        const auto at = [&](unsigned lane_side, unsigned lane_k, unsigned side, unsigned k) {
            lane_side += warp_start<IS_A>();
            return Op::K_MAJOR ? place(buffers, stage, lane_side, lane_k, side, k)
                               : place(buffers, stage, lane_k, lane_side, k, side);
        };
        if constexpr (READS_SINGLY) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                words[i] = *(const Word *)at(lane / 4, lane % 4, side + 8 * side_half(i),
                                             k + 4 * k_half(i));
        } else if constexpr (READS_PAIRS) {
            // Two matrices between them bring a lane four consecutive k, for two rows.
            const unsigned lane_k = matrix / 2 * 16 + row / 2 * 4 + matrix % 2 * 2 + row % 2;
            uint32_t pairs[4];
            load_matrices<true>(pairs, at(0, lane_k, side, k));
#pragma unroll
            for (int i = 0; i < 4; i++)
                words[i] = __byte_perm(pairs[2 * k_half(i)], pairs[2 * k_half(i) + 1],
                                       side_half(i) ? 0x7531 : 0x6420);
        } else {
            const unsigned lane_side = 8 * side_half(matrix) + (Op::K_MAJOR ? row : 0);
            const unsigned lane_k = STEP_K / 2 * k_half(matrix) + (Op::K_MAJOR ? 0 : row);
            load_matrices<!Op::K_MAJOR>(words, at(lane_side, lane_k, side, k));
        }
        if constexpr (same_type<In, tf32>)
#pragma unroll
            for (int i = 0; i < 4; i++)
                words[i] = round_to_tf32(words[i]);
    }

    DEVICE void read(Buffers &buffers, int stage, int step, Fragment &fragment) const {
#pragma unroll
        for (int i = 0; i < WARP_SIDE / 16; i++)
            read_16(buffers, stage, 16 * i, step * STEP_K, fragment[i]);
    }
};
