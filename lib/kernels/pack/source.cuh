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

    const PackJob &job;
    const uint4 *start;
    int shift;
    // The vectors from `start` that lie wholly within the operand.
    unsigned first_whole, whole_count;

    DEVICE AlongSource(const PackJob &job, int item, int row) : job(job) {
        const uint8_t *first = (const uint8_t *)(job.from + index_of(job.strides, item, row, 0));
        shift = SHIFTS ? (size_t)first % 16 : 0;
        start = (const uint4 *)(first - shift);
        const int64_t whole_end = ((const uint8_t *)(job.from + job.span) - (first - shift)) / 16;
        first_whole = (const In *)start < job.from;
        whole_count = MAX(MIN(whole_end, 0x7FFFFFFF) - first_whole, 0);
    }

    DEVICE bool is_needed(int run, int vector) const {
        const int bytes_left = min(job.depth - run * RUN, 2 * RUN + 16) * (int)sizeof(In);
        return run * RUN < job.depth && 16 * vector - shift < bytes_left;
    }

    DEVICE bool is_whole(int run, int vector) const {
        return !SHIFTS || run * (WORDS / 4) + vector - first_whole < whole_count;
    }

    DEVICE Raw load(int run) const {
        Raw raw = {};
#pragma unroll
        for (int i = 0; i < VECTORS; i++)
            if (is_needed(run, i) && is_whole(run, i))
                raw.vectors[i] = start[(int64_t)run * (WORDS / 4) + i];
        return raw;
    }

    // What the operand has of a vector that overhangs its start or its end.
    DEVICE uint4 load_part(const uint4 *vector) const {
        uint4 words = {};
#pragma unroll 1
        for (const uint8_t *at = (const uint8_t *)vector; at < (const uint8_t *)(vector + 1);
             at++) {
            const bool inside =
                (const void *)at >= job.from && (const void *)at < job.from + job.span;
            words = {__funnelshift_r(words.x, words.y, 8), __funnelshift_r(words.y, words.z, 8),
                     __funnelshift_r(words.z, words.w, 8),
                     __funnelshift_r(words.w, inside ? *at : 0, 8)};
        }
        return words;
    }

    DEVICE Run unpack(Raw raw, int run, int) const {
        if (!is_whole(run, 0) || !is_whole(run, VECTORS - 1))
#pragma unroll
            for (int i = 0; i < VECTORS; i++)
                if (is_needed(run, i) && !is_whole(run, i))
                    raw.vectors[i] = load_part(start + (int64_t)run * (WORDS / 4) + i);
        uint32_t *words = (uint32_t *)&raw;
        drop_bytes<WORDS, ALIGNMENT>(words, shift);
        Run values = *(const Run *)words;
        if (SHIFTS && SCHEME != SCHEME_PLAIN)
#pragma unroll
            for (int i = 0; i < COUNT_OF(values.at); i++)
                values.at[i] = i < job.depth - run * RUN ? values.at[i] : Word{};
        return values;
    }
};

// A load that brings the 256 bytes around it to the L2. A block that measures reads a narrow strip,
// which memory is slow to give, and the blocks beside it will want the rest.
template <class T> DEVICE T load_for_neighbours(const T *from) {
#if __CUDA_ARCH__ >= 800
    uint4 words;
    if constexpr (sizeof(T) == 4)
        asm volatile("ld.global.L2::256B.b32 %0, [%1];" : "=r"(words.x) : "l"(from));
    else if constexpr (sizeof(T) == 8)
        asm volatile("ld.global.L2::256B.v2.b32 {%0, %1}, [%2];"
                     : "=r"(words.x), "=r"(words.y)
                     : "l"(from));
    else
        asm volatile("ld.global.L2::256B.v4.b32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                     : "l"(from));
    T value;
    memcpy(&value, &words, sizeof value);
    return value;
#else
    return *from;
#endif
}

// Stored across K. Neighbouring threads take neighbouring rows, a word of them where they can.
template <int ALIGNMENT> struct AcrossSource {
    static constexpr int ROWS = rows_at_once(ALIGNMENT, sizeof(In));
    using Raw = Vector<Word, RUN>;

    const In *start;
    int pitch, depth;

    DEVICE AcrossSource(const PackJob &job, int item, int row)
        : start(job.from + index_of<true>(job.strides, item, row, 0)), pitch(job.strides.ld),
          depth(job.depth) {}

    DEVICE Raw load(int run) const {
        const In *from = start + (int64_t)run * RUN * pitch;
        Raw raw = {};
#pragma unroll
        for (int i = 0; i < RUN; i++, from += pitch)
            if (i < depth - run * RUN)
                raw.at[i] = load_word(from);
        return raw;
    }

    template <class T = Word> static DEVICE T load_word(const In *from) {
        if constexpr (ROWS * sizeof(In) == 1)
            return *(const uint8_t *)from;
        else if constexpr (ROWS * sizeof(In) == 2)
            return *(const uint16_t *)from;
        else if constexpr (MEASURES)
            return load_for_neighbours((const T *)from);
        else
            return *(const T *)from;
    }

    template <class Words = Run> DEVICE Run unpack(const Raw &raw, int, int row) const {
        Words values;
        [[maybe_unused]] const uint32_t *words = (const uint32_t *)raw.at;
#pragma unroll
        for (int i = 0; i < COUNT_OF(values.at); i++)
            if constexpr (sizeof(In) == 1)
                values.at[i] = gather_bytes(words + 4 * i, row);
            else if constexpr (sizeof(In) == 2)
                values.at[i] = __byte_perm(words[2 * i], words[2 * i + 1], row ? 0x7632 : 0x5410);
            else
                values.at[i] = raw.at[i];
        return values;
    }
};
