// kernels.cu as C++ for the CPU: CUDA's keywords and intrinsics, then the real source. The headers
// of tests/shim/kernels/ stand in for those that are PTX. ENTRY names the __global__ function.
#include "lib/base/portable.h"

// The host's names are kept from clashing with the kernels'.
namespace host {
extern "C" {
#include "tests/shim/threads.h"
}
} // namespace host
using host::blockDim, host::blockIdx, host::gridDim, host::threadIdx;

#define __host__
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Inside a function this is static, and unlike `static` it may follow `extern`.
#define __shared__ thread_local

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

struct float2 {
    float x, y;
};

inline int __ffs(uint32_t bits) {
    return __builtin_ffs(bits);
}

inline int __popc(uint32_t bits) {
    return __builtin_popcount(bits);
}

inline int min(int a, int b) {
    return MIN(a, b);
}

inline int max(int a, int b) {
    return MAX(a, b);
}

template <class To, class From> To bits_as(const From &from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

inline float __uint_as_float(uint32_t bits) {
    return bits_as<float>(bits);
}

inline float __int_as_float(int bits) {
    return bits_as<float>(bits);
}

inline uint32_t __float_as_uint(float value) {
    return bits_as<uint32_t>(value);
}

inline int __double2loint(double value) {
    return bits_as<uint64_t>(value);
}

inline int __double2hiint(double value) {
    return bits_as<uint64_t>(value) >> 32;
}

inline double __hiloint2double(uint32_t high, uint32_t low) {
    return bits_as<double>((uint64_t)high << 32 | low);
}

inline int __double2int_rn(double value) {
    return lrint(value);
}

inline double __fma_rd(double x, double y, double z) {
    const double nearest = fma(x, y, z);
    return fma(x, y, z - nearest) < 0 ? nextafter(nearest, -INFINITY) : nearest;
}

inline double rsqrt(double value) {
    return 1 / sqrt(value);
}

using std::isfinite;

inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return ((uint64_t)high << 32 | low) >> shift % 32;
}

inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selectors) {
    uint32_t result = 0;
    for (int i = 0; i < 4; i++)
        result |= (((uint64_t)high << 32 | low) >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

inline void __syncthreads() {
    host::shim_block_barrier(false);
}

inline int __syncthreads_or(int vote) {
    return host::shim_block_barrier(vote) > 0;
}

// Masks are ignored: all lanes that have not returned must take part.
inline void __syncwarp(unsigned mask = ~0U) {
    host::shim_warp_exchange(&mask, 0);
}

template <class T> T __shfl_sync(unsigned, T value, int lane) {
    return bits_as<T>(host::shim_warp_exchange(&value, sizeof value)[lane % 32]);
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, int lane_bits) {
    return __shfl_sync(mask, value, host::shim_lane() ^ lane_bits);
}

inline unsigned __ballot_sync(unsigned, bool vote) {
    const host::Offer *votes = host::shim_warp_exchange(&vote, sizeof vote);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++)
        bits |= (unsigned)bits_as<bool>(votes[lane]) << lane;
    return bits;
}

inline bool __any_sync(unsigned mask, bool vote) {
    return __ballot_sync(mask, vote);
}

inline unsigned __reduce_max_sync(unsigned mask, unsigned value) {
    for (int gap = 1; gap < 32; gap *= 2) {
        const unsigned other = __shfl_xor_sync(mask, value, gap);
        value = MAX(value, other);
    }
    return value;
}

inline void __stwb(uint4 *to, uint4 value) {
    *to = value;
}

inline void __threadfence() {}

inline unsigned atomicExch(unsigned *word, unsigned value) {
    const unsigned old = *word;
    *word = value;
    return old;
}

inline unsigned atomicAdd(unsigned *word, unsigned amount) {
    return atomicExch(word, *word + amount);
}

inline unsigned atomicOr(unsigned *word, unsigned bits) {
    return atomicExch(word, *word | bits);
}

inline unsigned atomicInc(unsigned *counter, unsigned last) {
    return atomicExch(counter, *counter >= last ? 0 : *counter + 1);
}

#ifdef RUNG_WGMMA
#include "tests/shim/plane_product.cuh"
#else
#include "kernels.cu"
#endif

template <class Parameters> void call_with(void (*kernel)(Parameters), void **args) {
    kernel(bits_as<Parameters>(*(const char *)*args));
}

extern "C" void call_kernel(void **args) {
    call_with(ENTRY, args);
}
