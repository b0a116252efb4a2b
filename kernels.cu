// The device translation unit. The library embeds it, and compiles it with NVRTC once for each step
// of a launch plan. The plan's macros pick a rung and fix its types, layout and tile:
//
//   RUNG_<name>                 which file below to compile
//   IN_TYPE, OUT_TYPE           the types of A and B, and of C
//   A_TRANSPOSED, B_TRANSPOSED  the layout
//   READS_C                     whether beta is nonzero
//   EPILOGUE                    an Epilogue, if there is one
//   A_CONJUGATED, B_CONJUGATED  1 if that is so
//   GROUPED                     1 if A's rows fall into groups
//   SCALING                     a Scaling, if A and B have scales
//
// A rung's further macros are listed at its top. Given none, as by `nvcc -std=c++17 -I. -c
// kernels.cu`, this file compiles the kernel that only scales C.
#ifndef IN_TYPE
#define IN_TYPE f32
#define OUT_TYPE f32
#define A_TRANSPOSED 0
#define B_TRANSPOSED 0
#define READS_C 0
#endif

#include "lib/kernels/common.cuh"

#if defined(RUNG_NAIVE)
#include "lib/kernels/naive.cuh"
#elif defined(RUNG_COALESCED)
#include "lib/kernels/coalesced.cuh"
#elif defined(RUNG_TILED)
#include "lib/kernels/tiled.cuh"
#elif defined(RUNG_OUTER)
#include "lib/kernels/outer.cuh"
#elif defined(RUNG_WARP)
#include "lib/kernels/warp.cuh"
#elif defined(RUNG_MMA)
#include "lib/kernels/mma.cuh"
#elif defined(RUNG_MMA_3M)
#include "lib/kernels/mma_3m.cuh"
#elif defined(RUNG_WGMMA)
#include "lib/kernels/wgmma.cuh"
#elif defined(RUNG_PACK)
#include "lib/kernels/pack.cuh"
#elif defined(RUNG_MMA_HALVES)
#include "lib/kernels/split/mma_halves.cuh"
#elif defined(RUNG_REBUILD)
#include "lib/kernels/split/rebuild.cuh"
#elif defined(RUNG_COMBINE)
#include "lib/kernels/split/combine.cuh"
#elif defined(RUNG_SKINNY)
#include "lib/kernels/skinny.cuh"
#elif defined(RUNG_TINY)
#include "lib/kernels/tiny.cuh"
#elif defined(RUNG_PROBE)
#include "lib/kernels/probe.cuh"
#elif defined(RUNG_ADD)
#include "lib/kernels/add.cuh"
#else
#include "lib/kernels/scale.cuh"
#endif
