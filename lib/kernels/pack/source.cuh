// Reads runs of RUN consecutive k from an operand in any layout and alignment.
// Past K, a run that is to be cut into factors holds zeros.
#pragma once

#include "lib/kernels/pack/run.cuh"
#include "lib/kernels/realign.cuh"

// Stored along K. A misaligned run is cut out of the aligned 16-byte vectors that hold it.
template <int ALIGNMENT> struct AlongSource {
    static constexpr int ROWS = 1; // that a thread reads at once
    static constexpr bool SHIFTS = ALIGNMENT < 16;
    static constexpr int WORDS = sizeof(Run) / 4, VECTORS = WORDS / 4 + SHIFTS;
    struct Raw {
        uint4 vectors[VECTORS];
    };

    const uint4 *start;
    int shift, depth;

    DEVICE AlongSource(const In *matrix, const PackJob &job, int row) : depth(job.depth) {
        const uint8_t *first = (const uint8_t *)(matrix + (int64_t)row * job.depth);
        shift = SHIFTS ? (size_t)first % 16 : 0;
        start = (const uint4 *)(first - shift);
    }

    DEVICE Raw load(int run) const {
        const int bytes_left = min(depth - run * RUN, 2 * RUN + 16) * (int)sizeof(In);
        Raw raw = {};
#pragma unroll
        for (int i = 0; i < VECTORS; i++)
            if (run * RUN < depth && 16 * i - shift < bytes_left)
                raw.vectors[i] = start[(int64_t)run * (WORDS / 4) + i];
        return raw;
    }

    DEVICE Run unpack(Raw raw, int run, int) const {
        uint32_t *words = (uint32_t *)&raw;
        drop_bytes<WORDS, ALIGNMENT>(words, shift);
        Run values = *(const Run *)words;
        if (SHIFTS && SCHEME != SCHEME_PLAIN)
#pragma unroll
            for (int i = 0; i < COUNT_OF(values.at); i++)
                values.at[i] = i < depth - run * RUN ? values.at[i] : 0;
        return values;
    }
};

// Stored across K. Neighbouring threads take neighbouring rows, a word of them where they can.
// It is not for 16-bit types, which the tensor cores transpose themselves.
template <int ALIGNMENT> struct AcrossSource {
    static constexpr int ROWS = MAX(1, MIN(ALIGNMENT, 4) / (int)sizeof(In));
    using Raw = Vector<Word, RUN>;

    const In *start;
    int pitch, depth;

    DEVICE AcrossSource(const In *matrix, const PackJob &job, int row)
        : start(matrix + row), pitch(job.rows), depth(job.depth) {}

    DEVICE Raw load(int run) const {
        const In *from = start + (int64_t)run * RUN * pitch;
        Raw raw = {};
#pragma unroll
        for (int i = 0; i < RUN; i++, from += pitch)
            if (i < depth - run * RUN)
                raw.at[i] = ROWS * sizeof(In) == 1   ? *(const uint8_t *)from
                            : ROWS * sizeof(In) == 2 ? *(const uint16_t *)from
                                                     : *(const Word *)from;
        return raw;
    }

    DEVICE Run unpack(const Raw &raw, int, int row) const {
        Run values;
#pragma unroll
        for (int i = 0; i < COUNT_OF(values.at); i++)
            if constexpr (sizeof(In) == 1)
                values.at[i] = gather_bytes((const uint32_t *)raw.at + 4 * i, row);
            else
                values.at[i] = raw.at[i];
        return values;
    }
};
