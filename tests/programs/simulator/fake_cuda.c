// The runtime, the driver and CUPTI in one library, with the CPU for a GPU. It does all work at
// once, and calls the recorder as CUPTI does.
#include "tests/shim/threads.h"

#include "tests/programs/simulator/fake_cuda.h"

#include <cupti.h>
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LIMIT = 4096, MARGIN = 1 << 20, PITCH = 512, SHARED_LIMIT = 48 << 10 };

static const FakeKernel *kernels[LIMIT];
static struct {
    char *start;
    size_t bytes;
} memory[LIMIT];
static int kernel_count, memory_count;
static CUpti_CallbackFunc recorder;
static cudaError_t last_error;

static Dl_info about(const void *address) {
    Dl_info info = {0};
    dladdr(address, &info);
    return info;
}

void fake_register(const FakeKernel *kernel) {
    kernels[kernel_count++] = kernel;
}

bool fake_run(const char *symbol, const unsigned geometry[7], void **parameters) {
    const Dim grid = {geometry[0], geometry[1], geometry[2]};
    const Dim block = {geometry[3], geometry[4], geometry[5]};
    const unsigned threads = block.x * block.y * block.z;
    if (!grid.x || !grid.y || !threads || threads > 1024 || grid.y > UINT16_MAX ||
        geometry[6] > SHARED_LIMIT)
        return false;
    for (int i = 0; i < kernel_count; i++)
        if (!strcmp(about(kernels[i]->function).dli_sname, symbol))
            shim_launch(kernels[i]->call, parameters, grid, block, geometry[6], false);
    return true;
}

// --- CUPTI ---

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata) {
    recorder = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain) {
    return CUPTI_SUCCESS;
}

static void announce(const char *name, const void *parameters, const char *symbol, void *result) {
    static bool started;
    if (!started) {
        started = true;
        int (*start)(void) = NULL;
        *(void **)&start =
            dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
        start();
    }
    const CUpti_CallbackData call = {result ? CUPTI_API_EXIT : CUPTI_API_ENTER, name, parameters,
                                     result, .symbolName = symbol};
    recorder(NULL,
             strncmp(name, "cuda", 4) ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, 0,
             &call);
}

// A call of the runtime, whose parameters CUPTI passes on as a struct of that type.
#define RUNTIME(name, parameters, work, Parameters, ...)                                           \
    cudaError_t name parameters {                                                                  \
        const Parameters given = {__VA_ARGS__};                                                    \
        announce(#name, &given, NULL, NULL);                                                       \
        cudaError_t error = (work);                                                                \
        announce(#name, &given, NULL, &error);                                                     \
        last_error = error ? error : last_error;                                                   \
        return error;                                                                              \
    }

typedef const void *Handles[2];

// --- The driver, as far as the recorder uses it. ---

#define DRIVER(name, work, ...)                                                                    \
    CUresult name(__VA_ARGS__) {                                                                   \
        return (work) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;                                   \
    }

static const FakeKernel *kernel_of(const void *function) {
    const FakeKernel *const *kernel = kernels;
    while ((*kernel)->function != function)
        kernel++;
    return *kernel;
}

static bool find_variable(CUdeviceptr *address, size_t *bytes, const char *symbol) {
    const ElfW(Sym) *entry = NULL;
    void *variable = dlsym(RTLD_DEFAULT, symbol);
    if (variable && dladdr1(variable, &(Dl_info){0}, (void **)&entry, RTLD_DL_SYMENT))
        *bytes = entry->st_size;
    return (*address = (CUdeviceptr)variable);
}

DRIVER(cuCtxSynchronize, true, void)
DRIVER(cuMemcpy, memcpy((void *)dst, (void *)src, bytes), CUdeviceptr dst, CUdeviceptr src,
       size_t bytes)
DRIVER(cuMemsetD8, memset((void *)to, value, bytes), CUdeviceptr to, unsigned char value,
       size_t bytes)
DRIVER(cuPointerGetAttribute, false, void *data, CUpointer_attribute which, CUdeviceptr pointer)
DRIVER(cuStreamGetFlags, (*flags = (uintptr_t)stream & 1, true), CUstream stream, unsigned *flags)
DRIVER(cuKernelGetFunction, false, CUfunction *function, CUkernel kernel)
DRIVER(cuFuncGetModule, true, CUmodule *module, CUfunction function)
DRIVER(cuFuncGetAttribute,
       *value = which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? SHARED_LIMIT : 1024,
       int *value, CUfunction_attribute which, CUfunction function)
DRIVER(cuFuncGetParamInfo, *size = kernel_of(function)->sizes[index], CUfunction function,
       size_t index, size_t *offset, size_t *size)
DRIVER(cuModuleGetGlobal, find_variable(address, bytes, symbol), CUdeviceptr *address,
       size_t *bytes, CUmodule module, const char *symbol)

// --- The runtime. ---

static cudaError_t reserve(void **pointer, size_t bytes) {
    char *start = mmap(NULL, bytes + 2 * (size_t)MARGIN, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *pointer = memory[memory_count].start = start + MARGIN;
    memory[memory_count++].bytes = bytes;
    return cudaSuccess;
}

// -1 for the host's own memory.
static ptrdiff_t room_at(const void *pointer) {
    for (int i = 0; i < memory_count; i++)
        if ((size_t)((const char *)pointer - memory[i].start) < memory[i].bytes)
            return memory[i].start + memory[i].bytes - (const char *)pointer;
    return -1;
}

static bool suits(const void *pointer, size_t bytes, bool on_device) {
    return room_at(pointer) < 0 ? !on_device : (size_t)room_at(pointer) >= bytes;
}

static cudaError_t copy(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t width, size_t rows, enum cudaMemcpyKind kind) {
    if (MIN(to_pitch, from_pitch) < width ||
        !suits(to, (rows - 1) * to_pitch + width,
               kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) ||
        !suits(from, (rows - 1) * from_pitch + width,
               kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice))
        return cudaErrorInvalidValue;
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
    return cudaSuccess;
}

static cudaError_t copy_variable(void *to, const void *from, size_t bytes) {
    announce("cuMemcpy", &(cuMemcpy_params){(CUdeviceptr)to, (CUdeviceptr)from, bytes}, NULL, NULL);
    memcpy(to, from, bytes);
    return cudaSuccess;
}

static cudaError_t set(void *to, int value, size_t bytes) {
    return suits(to, bytes, true) && memset(to, value, bytes) ? cudaSuccess : cudaErrorInvalidValue;
}

// Its lowest bit says that a stream does not block.
static cudaError_t new_handle(void *handle, unsigned flags) {
    static uintptr_t last = 16;
    *(uintptr_t *)handle = (last += 16) | (flags & 1);
    return cudaSuccess;
}

static cudaError_t launch(const void *function, dim3 grid, dim3 block, void **parameters,
                          size_t shared, cudaStream_t stream) {
    const char *symbol = about(function).dli_sname;
    const cuLaunchKernel_params given = {
        (CUfunction)function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream,
        parameters,           NULL};
    announce("cuLaunchKernel", &given, symbol, NULL);
    const unsigned geometry[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z, shared};
    cudaError_t error =
        fake_run(symbol, geometry, parameters) ? cudaSuccess : cudaErrorInvalidValue;
    announce("cuLaunchKernel", &given, symbol, &error);
    return error;
}

#define ALLOCATION(name, ...)                                                                      \
    RUNTIME(name, (__VA_ARGS__), reserve(to, bytes), cudaMalloc_v3020_params, to, bytes)
#define IDLE(name, parameters, ...) RUNTIME(name, parameters, cudaSuccess, Handles, __VA_ARGS__)

// clang-format off
ALLOCATION(cudaMalloc, void **to, size_t bytes)
ALLOCATION(cudaMallocHost, void **to, size_t bytes)
ALLOCATION(cudaHostAlloc, void **to, size_t bytes, unsigned flags)
ALLOCATION(cudaMallocManaged, void **to, size_t bytes, unsigned flags)
RUNTIME(cudaMallocPitch, (void **to, size_t *pitch, size_t width, size_t rows),
        reserve(to, (*pitch = ROUND_UP(width, PITCH)) * rows),
        cudaMallocPitch_v3020_params, to, pitch, width, rows)
RUNTIME(cudaMemcpy, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind),
        copy(to, bytes, from, bytes, bytes, 1, kind),
        cudaMemcpy_v3020_params, to, from, bytes, kind)
RUNTIME(cudaMemcpyAsync,
        (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
        copy(to, bytes, from, bytes, bytes, 1, kind),
        cudaMemcpyAsync_v3020_params, to, from, bytes, kind, stream)
RUNTIME(cudaMemcpy2D, (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t rows, enum cudaMemcpyKind kind),
        copy(to, to_pitch, from, from_pitch, width, rows, kind),
        cudaMemcpy2D_v3020_params, to, to_pitch, from, from_pitch, width, rows, kind)
RUNTIME(cudaMemcpyToSymbol,
        (const void *to, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
        copy_variable((char *)to + offset, from, bytes),
        cudaMemcpyToSymbol_v3020_params, to, from, bytes, offset, kind)
RUNTIME(cudaMemcpyFromSymbol,
        (void *to, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
        copy_variable(to, (const char *)from + offset, bytes),
        cudaMemcpyFromSymbol_v3020_params, to, from, bytes, offset, kind)
RUNTIME(cudaMemset, (void *to, int value, size_t bytes), set(to, value, bytes),
        cudaMemset_v3020_params, to, value, bytes)
RUNTIME(cudaLaunchKernel, (const void *function, dim3 grid, dim3 block, void **parameters,
                           size_t shared, cudaStream_t stream),
        launch(function, grid, block, parameters, shared, stream),
        cudaLaunchKernel_v7000_params, function, grid, block, parameters, shared, stream)
RUNTIME(cudaHostGetDevicePointer, (void **to, void *from, unsigned flags),
        (*to = from, cudaSuccess), Handles, to)
RUNTIME(cudaStreamCreate, (cudaStream_t *stream), new_handle(stream, 0), Handles, stream)
RUNTIME(cudaStreamCreateWithFlags, (cudaStream_t *stream, unsigned flags),
        new_handle(stream, flags), Handles, stream)
RUNTIME(cudaEventCreate, (cudaEvent_t *event), new_handle(event, 0), Handles, event)
RUNTIME(cudaEventElapsedTime, (float *ms, cudaEvent_t start, cudaEvent_t end),
        (*ms = 1, cudaSuccess), Handles, ms)
RUNTIME(cudaEventCreateWithFlags, (cudaEvent_t *event, unsigned flags), new_handle(event, 0),
        Handles, event)
IDLE(cudaSetDeviceFlags, (unsigned flags), NULL)
IDLE(cudaPeekAtLastError, (void), NULL)
IDLE(cudaSetDevice, (int device), NULL)
IDLE(cudaFree, (void *pointer), pointer)
IDLE(cudaFreeHost, (void *pointer), pointer)
IDLE(cudaDeviceReset, (void), NULL)
IDLE(cudaDeviceSynchronize, (void), NULL)
IDLE(cudaStreamSynchronize, (cudaStream_t stream), stream)
IDLE(cudaStreamDestroy, (cudaStream_t stream), stream)
IDLE(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags), stream, event)
IDLE(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), event, stream)
IDLE(cudaEventSynchronize, (cudaEvent_t event), event)
IDLE(cudaEventDestroy, (cudaEvent_t event), event)
// clang-format on

cudaError_t cudaGetLastError(void) {
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorString(cudaError_t error) {
    return error ? "invalid argument" : "no error";
}

const char *cudaGetErrorName(cudaError_t error) {
    return error ? "cudaErrorInvalidValue" : "cudaSuccess";
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    *properties = (struct cudaDeviceProp){.maxThreadsPerBlock = 1024, .warpSize = 32};
    return device ? cudaErrorInvalidDevice : cudaSuccess;
}
