// The device translation unit. gemmbench embeds it, and compiles it with NVRTC once for each step
// of a launch plan. The plan's macros pick a rung and fix its types, layout and tile:
//
//   RUNG_<name>                 which file below to compile
//   IN_TYPE, OUT_TYPE           the types of A and B, and of C
//   A_TRANSPOSED, B_TRANSPOSED  the layout
//   READS_C                     whether beta is nonzero
//
// A rung's further macros are listed at its top. Given none, as by `nvcc -std=c++17 -I. -c
// kernels.cu`, this file compiles the checker's kernels.
#ifndef IN_TYPE
#define IN_TYPE f32
#define OUT_TYPE f32
#define A_TRANSPOSED 0
#define B_TRANSPOSED 0
#define READS_C 0
#endif

#include "kernels/common.cuh"

#if defined(RUNG_NAIVE)
#include "kernels/naive.cuh"
#elif defined(RUNG_COALESCED)
#include "kernels/coalesced.cuh"
#elif defined(RUNG_TILED)
#include "kernels/tiled.cuh"
#elif defined(RUNG_OUTER)
#include "kernels/outer.cuh"
#elif defined(RUNG_WARP)
#include "kernels/warp.cuh"
#elif defined(RUNG_MMA)
#include "kernels/mma.cuh"
#elif defined(RUNG_WGMMA)
#include "kernels/wgmma.cuh"
#elif defined(RUNG_PACK)
#include "kernels/pack.cuh"
#elif defined(RUNG_MMA_HALVES)
#include "kernels/split/mma_halves.cuh"
#elif defined(RUNG_REBUILD)
#include "kernels/split/rebuild.cuh"
#elif defined(RUNG_SKINNY)
#include "kernels/skinny.cuh"
#elif defined(RUNG_TINY)
#include "kernels/tiny.cuh"
#elif defined(RUNG_ADD)
#include "kernels/add.cuh"
#elif defined(RUNG_EVICT)
#include "kernels/evict.cuh"
#else
#include "check/checker.cuh"
#endif
