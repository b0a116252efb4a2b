// The parameters of the kernel that rebuilds f64 from residues.
#pragma once

#include "lib/kernels/parameters.h"

typedef struct {
    ON_DEVICE(const uint8_t) planes;
    int pitch; // of the planes' rows, in bytes
    ON_DEVICE(double) c;
    Shape shape;
    ON_DEVICE(const double) scales; // of A's rows, then of B's columns
    ON_DEVICE(const uint32_t) fallback;
} RebuildParameters;
