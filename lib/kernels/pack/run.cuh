// What the packing kernel moves at a time: RUN consecutive k of one row.
#pragma once

#include "lib/kernels/common.cuh"
#include "lib/kernels/pack/parameters.h"

#define MEASURES (SCHEME == SCHEME_HALVES || SCHEME == SCHEME_RESIDUES)

constexpr int RUN = run_length(SCHEME, sizeof(In), is_complex<In>);

// Elements that are only copied travel as whole words.
#if MEASURES
using Word = In;
#else
using Word = uint32_t;
#endif
using Run = Vector<Word, RUN * sizeof(In) / sizeof(Word)>;

// Byte `index` of each of four words.
DEVICE uint32_t gather_bytes(const uint32_t *words, int index) {
    const int pick = index | (index + 4) << 4;
    return __byte_perm(__byte_perm(words[0], words[1], pick), __byte_perm(words[2], words[3], pick),
                       0x5410);
}
