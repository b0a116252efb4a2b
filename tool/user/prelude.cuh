// Goes before a user's source.

// If the host sets this, a lone block of the staggered build ends when it has counted down to 1.
// Being public, it also keeps nvcc's names for kernels in unnamed namespaces from being random.
extern "C" {
__device__ int gemmbench_barriers_left;
}

#ifdef GEMMBENCH_STAGGER
// The staggered build holds back a random quarter of the warps after each barrier. That cannot
// change what a correct kernel computes, but makes a missing barrier show in the first run.
static __device__ __forceinline__ void gemmbench_staggered_barrier() {
    const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    if (!gemmbench_barriers_left)
        __syncthreads();
    else if (__syncthreads_or(!thread && --gemmbench_barriers_left == 1))
        asm volatile("exit;");
    // Most blocks of a large grid are spared, to keep the run short.
    if ((block < 256 || block % 61 == 0) &&
        ((unsigned)clock() + thread / 32) * 0x9E3779B9U >> 30 == 0)
        asm volatile("nanosleep.u32 2000;" ::: "memory");
}
#define __syncthreads gemmbench_staggered_barrier
// What cooperative groups call.
#define __barrier_sync(id) ((id) ? __barrier_sync(id) : gemmbench_staggered_barrier())
#endif
