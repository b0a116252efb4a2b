#include "tests/library/fake_driver.h"

#include "lib/runtime/gpu.h"
#include "lib/runtime/unit.h"
#include "tests/unit/check.h"
#include "tests/unit/devices.h"

Fake fake;

static atomic_ullong last_id;
static _Thread_local CUcontext current;
static _Thread_local CUstreamCaptureMode capture_mode;
static _Thread_local FakeGraph pending_object;

static char primary_contexts[2];

CUcontext fake_primary_context(CUdevice device) {
    return (CUcontext)&primary_contexts[device];
}

struct CUstream_st fake_stream(void) {
    return (struct CUstream_st){.id = ++last_id};
}

void fake_begin_capture(CUstream stream) {
    stream->capture = ++last_id;
    stream->graph.count = 0;
}

FakeGraph fake_end_capture(CUstream stream) {
    stream->capture = 0;
    return stream->graph;
}

void fake_destroy_graph(FakeGraph graph) {
    for (int i = 0; i < graph.count; i++)
        graph.destructors[i](graph.objects[i]);
}

bool fake_thread_is_untouched(void) {
    return !current && capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

// Some other thread may always be capturing.
static CUresult unsafe_call(void) {
    CHECK(current && capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED);
    return CUDA_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,performance-no-int-to-ptr)
#define FAKE(name) static CUresult fake_##name

FAKE(cuGetErrorString)(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "refused";
    return CUDA_SUCCESS;
}

FAKE(cuDeviceGet)(CUdevice *device, int index) {
    *device = index;
    return CUDA_SUCCESS;
}

FAKE(cuDevicePrimaryCtxRetain)(CUcontext *context, CUdevice device) {
    *context = fake_primary_context(device);
    fake.contexts++;
    return CUDA_SUCCESS;
}

FAKE(cuDevicePrimaryCtxRelease)(CUdevice device) {
    fake.contexts--;
    return CUDA_SUCCESS;
}

FAKE(cuCtxGetCurrent)(CUcontext *context) {
    *context = current;
    return CUDA_SUCCESS;
}

FAKE(cuDevicePrimaryCtxGetState)(CUdevice device, unsigned *flags, int *is_active) {
    *is_active = true;
    return CUDA_SUCCESS;
}

FAKE(cuCtxGetId)(CUcontext context, unsigned long long *id) {
    *id = (uintptr_t)context + ((uint64_t)fake.resets << 56);
    return CUDA_SUCCESS;
}

FAKE(cuCtxGetDevice)(CUdevice *device) {
    *device = current == fake_primary_context(1);
    return CUDA_SUCCESS;
}

FAKE(cuStreamGetCtx)(CUstream stream, CUcontext *context) {
    *context = stream->context ? stream->context : fake_primary_context(0);
    return CUDA_SUCCESS;
}

FAKE(cuCtxPushCurrent)(CUcontext context) {
    current = context;
    return CUDA_SUCCESS;
}

FAKE(cuCtxPopCurrent)(CUcontext *context) {
    current = NULL;
    return CUDA_SUCCESS;
}

FAKE(cuThreadExchangeStreamCaptureMode)(CUstreamCaptureMode *mode) {
    const CUstreamCaptureMode old = capture_mode;
    capture_mode = *mode;
    *mode = old;
    return CUDA_SUCCESS;
}

FAKE(cuStreamCreate)(CUstream *stream, unsigned flags) {
    *stream = calloc(1, sizeof **stream);
    return CUDA_SUCCESS;
}

FAKE(cuStreamDestroy)(CUstream stream) {
    free(stream);
    return CUDA_SUCCESS;
}

FAKE(cuStreamSynchronize)(CUstream stream) {
    CHECK(!stream->capture);
    return unsafe_call();
}

FAKE(cuStreamGetId)(CUstream stream, unsigned long long *id) {
    CHECK(!stream->capture);
    *id = stream->id;
    return CUDA_SUCCESS;
}

FAKE(cuStreamGetCaptureInfo)
(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
 const CUgraphNode **nodes,
#if CUDA_VERSION >= 13000
 const CUgraphEdgeData **edges,
#endif
 size_t *count) {
    *status = stream->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    *id = stream->capture;
    *graph = (CUgraph)&stream->graph;
    return CUDA_SUCCESS;
}

FAKE(cuUserObjectCreate)
(CUuserObject *object, void *data, CUhostFn destructor, unsigned count, unsigned flags) {
    pending_object = (FakeGraph){1, {destructor}, {data}};
    return CUDA_SUCCESS;
}

FAKE(cuGraphRetainUserObject)(CUgraph handle, CUuserObject object, unsigned count, unsigned flags) {
    FakeGraph *graph = (FakeGraph *)handle;
    CHECK(graph->count < COUNT_OF(graph->objects));
    graph->destructors[graph->count] = pending_object.destructors[0];
    graph->objects[graph->count++] = pending_object.objects[0];
    return CUDA_SUCCESS;
}

// Memory and modules are small blocks of the host's, so that the sanitizers see a leak of one, or
// its use after it is freed.
FAKE(cuMemAlloc)(CUdeviceptr *memory, size_t bytes) {
    fake.allocations_tried++;
    if (bytes > fake.free_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    size_t *block = malloc(sizeof *block);
    CHECK(block);
    fake.free_bytes -= *block = bytes;
    fake.allocations++;
    *memory = (CUdeviceptr)block;
    return unsafe_call();
}

FAKE(cuMemFree)(CUdeviceptr memory) {
    fake.free_bytes += *(size_t *)memory;
    fake.allocations--;
    free((void *)memory);
    return unsafe_call();
}

FAKE(cuMemPoolCreate)(CUmemoryPool *pool, const CUmemPoolProps *properties) {
    *pool = (CUmemoryPool)&fake;
    fake.pools++;
    return unsafe_call();
}

FAKE(cuMemPoolSetAttribute)(CUmemoryPool pool, CUmemPool_attribute which, void *value) {
    return CUDA_SUCCESS;
}

FAKE(cuMemAllocFromPoolAsync)
(CUdeviceptr *memory, size_t bytes, CUmemoryPool pool, CUstream stream) {
    CHECK(!stream->capture);
    fake.borrowings++;
    return fake_cuMemAlloc(memory, bytes);
}

FAKE(cuMemFreeAsync)(CUdeviceptr memory, CUstream stream) {
    return fake_cuMemFree(memory);
}

FAKE(cuMemsetD8Async)(CUdeviceptr memory, unsigned char value, size_t bytes, CUstream stream) {
    CHECK(bytes <= *(size_t *)memory);
    fake.counters_zeroed += !value && bytes == PLAN_COUNTER_BYTES;
    return CUDA_SUCCESS;
}

FAKE(cuModuleLoadData)(CUmodule *module, const void *cubin) {
    *module = (CUmodule)strdup(cubin);
    fake.modules++;
    return unsafe_call();
}

FAKE(cuModuleUnload)(CUmodule module) {
    free(module);
    fake.modules--;
    return unsafe_call();
}

FAKE(cuModuleGetFunction)(CUfunction *function, CUmodule module, const char *name) {
    *function = (CUfunction)module;
    return CUDA_SUCCESS;
}

FAKE(cuFuncGetAttribute)(int *value, CUfunction_attribute which, CUfunction function) {
    *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
    return CUDA_SUCCESS;
}

FAKE(cuFuncSetAttribute)(CUfunction function, CUfunction_attribute which, int value) {
    return CUDA_SUCCESS;
}

FAKE(cuOccupancyMaxActiveClusters)(int *count, CUfunction function, const CUlaunchConfig *config) {
    *count = 120 / (int)config->gridDimX;
    return CUDA_SUCCESS;
}

FAKE(cuLaunchKernelEx)
(const CUlaunchConfig *config, CUfunction function, void **args, void **extra) {
    CHECK(!config->hStream || !config->hStream->context || config->hStream->context == current);
    CHECK(current && !strncmp((const char *)function, "RUNG_", 5));
    return ++fake.launches == fake.refused_launch ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

FAKE(cuTensorMapEncodeTiled)
(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *base, const cuuint64_t *sizes,
 const cuuint64_t *strides, const cuuint32_t *box, const cuuint32_t *steps,
 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
 CUtensorMapFloatOOBfill fill) {
    CHECK((uintptr_t)map % 64 == 0 && (uintptr_t)base % 16 == 0);
    return CUDA_SUCCESS;
}

bool __wrap_driver_open(Driver *driver, Reason *why) {
#define CALL(name) .name = fake_##name
    *driver = (Driver){CALL(cuGetErrorString),
                       CALL(cuDeviceGet),
                       CALL(cuDevicePrimaryCtxRetain),
                       CALL(cuDevicePrimaryCtxRelease),
                       CALL(cuCtxGetCurrent),
                       CALL(cuDevicePrimaryCtxGetState),
                       CALL(cuCtxGetId),
                       CALL(cuCtxGetDevice),
                       CALL(cuStreamGetCtx),
                       CALL(cuCtxPushCurrent),
                       CALL(cuCtxPopCurrent),
                       CALL(cuThreadExchangeStreamCaptureMode),
                       CALL(cuStreamCreate),
                       CALL(cuStreamDestroy),
                       CALL(cuStreamSynchronize),
                       CALL(cuStreamGetId),
                       CALL(cuStreamGetCaptureInfo),
                       CALL(cuUserObjectCreate),
                       CALL(cuGraphRetainUserObject),
                       CALL(cuMemAlloc),
                       CALL(cuMemFree),
                       CALL(cuMemPoolCreate),
                       CALL(cuMemPoolSetAttribute),
                       CALL(cuMemAllocFromPoolAsync),
                       CALL(cuMemFreeAsync),
                       CALL(cuMemsetD8Async),
                       CALL(cuModuleLoadData),
                       CALL(cuModuleUnload),
                       CALL(cuModuleGetFunction),
                       CALL(cuFuncGetAttribute),
                       CALL(cuFuncSetAttribute),
                       CALL(cuOccupancyMaxActiveClusters),
                       CALL(cuLaunchKernelEx),
                       CALL(cuTensorMapEncodeTiled)};
    return true;
}

bool __wrap_driver_describe(const Driver *driver, int index, Device *device, Reason *why) {
    *device = test_device(90);
    return true;
}

bool __wrap_probe_device(Gpu *gpu, Reason *why) {
    return true;
}

bool __wrap_unit_cubin(const Unit *unit, const Source *source, Target target, Blob *cubin,
                       Reason *why) {
    fake.compilations++;
    *cubin = (Blob){strdup(source->macros), strlen(source->macros) + 1};
    return true;
}
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,performance-no-int-to-ptr)
