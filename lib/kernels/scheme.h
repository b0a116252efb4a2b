// How a product is made from tensor-core products. The packing kernel writes each scheme's factors,
// and the multiplying kernel combines them.
#pragma once

#include "lib/base/portable.h"

#define SCHEME_PLAIN 0    // the factors are the elements
#define SCHEME_HALVES 1   // f32 from three f16 products
#define SCHEME_BYTES 2    // i32 from ten u8 products
#define SCHEME_RESIDUES 3 // f64 from an i8 product for each modulus
#define SCHEME_MAGNITUDES                                                                          \
    4 // a u8 product that bounds those f64 sums of |a b|, in 255ths of the most

// A k-step takes this many bytes of each row of factors, whatever their type.
#define ROW_BYTES 128

// Words of the plan's counters.
enum {
    COUNTER_FINDINGS,      // what the range guard has found so far
    COUNTER_PACKED,        // how many blocks have reported to it
    COUNTER_CLAIMS,        // of the tiles of a grouped product
    COUNTER_PARTIALS = 32, // and up: one for each warp that stores partial sums for stream-K
};
