// The common ground of headers that compile both as host C and as device CUDA.
#pragma once

#ifdef __CUDACC_RTC__
// NVRTC has no standard headers.
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#else
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#endif

#ifdef __CUDACC__
#define PORTABLE static __host__ __device__ inline
#else
#define PORTABLE static inline
#endif

// A rule that planners and kernels must agree on. A kernel can work it out while it compiles.
#ifdef __cplusplus
#define RULE static __host__ __device__ constexpr
#else
#define RULE static inline
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define ROUND_UP(a, b) (CEIL_DIV(a, b) * (b))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
