// The tool's own device code, which is no part of the library. With no macro it is the checker's.
#define IN_TYPE f32
#define OUT_TYPE f32
#define A_TRANSPOSED 0
#define B_TRANSPOSED 0
#define READS_C 0

#include "lib/kernels/common.cuh"

#if defined(RUNG_EVICT)
#include "tool/machine/gpu/evict.cuh"
#elif defined(RUNG_REST)
#include "tool/machine/gpu/rest.cuh"
#else
#include "tool/check/checker.cuh"
#endif
