// Turns CUPTI's callbacks into events. Calls are taken from the runtime, as the program made them,
// and launches from the driver, which knows their parameters.
#include "tool/program/recorder/recorder.h"

#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

RecorderDriver driver;
bool capturing;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// Of the runtime call that this thread is in.
static _Thread_local struct {
    int depth;
    bool launched;
    uint64_t to, from; // of the driver's copy, for a variable that the runtime knows by name
} current;
static _Thread_local bool is_recording;

// Without regard to a suffix such as _v2 or _ptsz.
static bool is(const CUpti_CallbackData *call, const char *name) {
    const size_t length = strlen(name);
    return !strncmp(call->functionName, name, length) &&
           (!call->functionName[length] || call->functionName[length] == '_');
}

// An asynchronous call has the parameters of the plain one, and then a stream.
#define MATCH(name, Parameters)                                                                    \
    const Parameters *given = call->functionParams;                                                \
    const bool async = is(call, name "Async");                                                     \
    if (!async && !is(call, name))                                                                 \
        return false;                                                                              \
    event->async = async;                                                                          \
    event->stream = async ? (uint64_t)given->stream : 0

static bool describe_copy(const CUpti_CallbackData *call, Event *event) {
    MATCH("cudaMemcpy", cudaMemcpyAsync_v3020_params);
    event->to = (uint64_t)given->dst;
    event->from = (uint64_t)given->src;
    event->width = given->count;
    event->value = given->kind;
    return true;
}

static bool describe_copy_2d(const CUpti_CallbackData *call, Event *event) {
    MATCH("cudaMemcpy2D", cudaMemcpy2DAsync_v3020_params);
    event->to = (uint64_t)given->dst;
    event->to_pitch = given->dpitch;
    event->from = (uint64_t)given->src;
    event->from_pitch = given->spitch;
    event->width = given->width;
    event->rows = given->height;
    event->value = given->kind;
    return true;
}

static bool describe_copy_3d(const CUpti_CallbackData *call, Event *event) {
    MATCH("cudaMemcpy3D", cudaMemcpy3DAsync_v3020_params);
    const struct cudaMemcpy3DParms *copy = given->p;
    event->to = (uint64_t)copy->dstPtr.ptr;
    event->to_pitch = copy->dstPtr.pitch;
    event->from = (uint64_t)copy->srcPtr.ptr;
    event->from_pitch = copy->srcPtr.pitch;
    event->width = copy->extent.width;
    event->rows = copy->extent.height * copy->extent.depth;
    event->value = copy->kind;
    return true;
}

static bool describe_copy_to_symbol(const CUpti_CallbackData *call, Event *event) {
    MATCH("cudaMemcpyToSymbol", cudaMemcpyToSymbolAsync_v3020_params);
    event->to = current.to;
    event->from = (uint64_t)given->src;
    event->width = given->count;
    event->value = given->kind;
    return true;
}

static bool describe_copy_from_symbol(const CUpti_CallbackData *call, Event *event) {
    MATCH("cudaMemcpyFromSymbol", cudaMemcpyFromSymbolAsync_v3020_params);
    event->to = (uint64_t)given->dst;
    event->from = current.from;
    event->width = given->count;
    event->value = given->kind;
    return true;
}

static bool describe_set(const CUpti_CallbackData *call, Event *event) {
    MATCH("cudaMemset", cudaMemsetAsync_v3020_params);
    event->to = (uint64_t)given->devPtr;
    event->width = given->count;
    event->value = given->value & 255;
    return true;
}

static bool describe_set_2d(const CUpti_CallbackData *call, Event *event) {
    MATCH("cudaMemset2D", cudaMemset2DAsync_v3020_params);
    event->to = (uint64_t)given->devPtr;
    event->to_pitch = given->pitch;
    event->width = given->width;
    event->rows = given->height;
    event->value = given->value & 255;
    return true;
}

static bool describe_allocation(const CUpti_CallbackData *call, Event *event) {
    if (is(call, "cudaMallocPitch")) {
        const cudaMallocPitch_v3020_params *given = call->functionParams;
        event->to = event->error ? 0 : (uint64_t)*given->devPtr;
        event->to_pitch = event->error ? 0 : *given->pitch;
        event->width = given->width;
        event->rows = given->height;
    } else if (is(call, "cudaMalloc3D")) {
        const cudaMalloc3D_v3020_params *given = call->functionParams;
        event->to = event->error ? 0 : (uint64_t)given->pitchedDevPtr->ptr;
        event->to_pitch = event->error ? 0 : given->pitchedDevPtr->pitch;
        event->width = given->extent.width;
        event->rows = given->extent.height * given->extent.depth;
    } else if (is(call, "cudaHostRegister")) {
        const cudaHostRegister_v4000_params *given = call->functionParams;
        event->to = (uint64_t)given->ptr;
        event->width = given->size;
        event->memory = MEMORY_PINNED;
    } else {
        event->memory = is(call, "cudaMallocManaged")                             ? MEMORY_MANAGED
                        : is(call, "cudaMallocHost") || is(call, "cudaHostAlloc") ? MEMORY_PINNED
                                                                                  : MEMORY_DEVICE;
        if (event->memory == MEMORY_DEVICE && !is(call, "cudaMalloc") &&
            !is(call, "cudaMallocAsync") && !is(call, "cudaMallocFromPoolAsync"))
            return false;
        // All of them begin as cudaMalloc() does.
        const cudaMalloc_v3020_params *given = call->functionParams;
        event->to = event->error ? 0 : (uint64_t)*given->devPtr;
        event->width = given->size;
    }
    return true;
}

// Each of these begins with handles or addresses. A host function on a stream counts as a wait.
static bool describe_by_handles(const CUpti_CallbackData *call, Event *event) {
    const uint64_t *given = call->functionParams;
    if (is(call, "cudaFree") || is(call, "cudaFreeAsync") || is(call, "cudaFreeHost") ||
        is(call, "cudaHostUnregister"))
        *event = (Event){EVENT_FREE, given[0], .async = is(call, "cudaFreeAsync")};
    else if (is(call, "cudaDeviceReset"))
        *event = (Event){.kind = EVENT_FREE};
    else if (is(call, "cudaDeviceSynchronize"))
        *event = (Event){EVENT_WAIT, .stream = ALL_STREAMS};
    else if (is(call, "cudaStreamSynchronize") || is(call, "cudaStreamQuery") ||
             is(call, "cudaLaunchHostFunc") || is(call, "cudaStreamAddCallback"))
        *event = (Event){EVENT_WAIT, .stream = given[0]};
    else if (is(call, "cudaEventSynchronize") || is(call, "cudaEventQuery"))
        *event = (Event){EVENT_WAIT, .marker = given[0]};
    else if (is(call, "cudaEventRecord") || is(call, "cudaEventRecordWithFlags"))
        *event = (Event){EVENT_MARK, .marker = given[0], .stream = given[1]};
    else if (is(call, "cudaGraphLaunch"))
        *event = (Event){EVENT_GRAPH, .stream = given[1]};
    else if (is(call, "cudaStreamWaitEvent"))
        *event = (Event){EVENT_FOLLOW, .stream = given[0], .marker = given[1]};
    else
        return false;
    // cudaFree(0) only starts CUDA.
    return event->kind != EVENT_FREE || event->to || is(call, "cudaDeviceReset");
}

static bool describe(const CUpti_CallbackData *call, Event *event) {
    event->rows = 1;
    if (describe_copy(call, event) || describe_copy_2d(call, event) ||
        describe_copy_3d(call, event) || describe_copy_to_symbol(call, event) ||
        describe_copy_from_symbol(call, event))
        event->kind = EVENT_COPY;
    else if (describe_set(call, event) || describe_set_2d(call, event))
        event->kind = EVENT_SET;
    else if (describe_allocation(call, event))
        event->kind = EVENT_ALLOCATE;
    else
        return !event->error && describe_by_handles(call, event);
    return true;
}

static void follow(const CUpti_CallbackData *call, const Event *event) {
    const size_t bytes = (event->rows - 1) * event->to_pitch + event->width;
    if (is(call, "cudaHostRegister"))
        memory_register(event->to, bytes);
    else if (event->kind == EVENT_ALLOCATE)
        memory_add(event->to, event->rows * MAX(event->to_pitch, event->width), (int)event->memory);
    else if (event->kind == EVENT_FREE)
        memory_remove(event->to);
    else if (event->kind == EVENT_WAIT && event->stream == ALL_STREAMS)
        tripwire_remove(0);
    else if (event->kind == EVENT_COPY && event->async && memory_is_on_host(event->to))
        tripwire_add(event->to, bytes, false);
    else if (event->kind == EVENT_COPY && event->async && memory_is_on_host(event->from))
        tripwire_add(event->from, (event->rows - 1) * event->from_pitch + event->width, true);
}

#define GEOMETRY(x, y, z, block_x_, block_y_, block_z_)                                            \
    .grid_x = (x), .grid_y = (y), .grid_z = (z), .block_x = (block_x_), .block_y = (block_y_),     \
    .block_z = (block_z_)

// The runtime refuses some launches without asking the driver.
static void log_refused_launch(const CUpti_CallbackData *call, cudaError_t error) {
    const cudaLaunchKernel_v7000_params *given = call->functionParams;
    const dim3 grid = given->gridDim, block = given->blockDim;
    log_call((Event){EVENT_LAUNCH, GEOMETRY(grid.x, grid.y, grid.z, block.x, block.y, block.z),
                     .shared = given->sharedMem, .symbol = call->symbolName});
    launch_end((CUresult)error);
}

static void leave_runtime(const CUpti_CallbackData *call) {
    // These give text, or an error that is not their own.
    if (!strncmp(call->functionName, "cudaGetError", strlen("cudaGetError")) ||
        strstr(call->functionName, "LastError") || is(call, "cudaCreateChannelDesc") ||
        !call->functionReturnValue)
        return;
    const cudaError_t error = *(const cudaError_t *)call->functionReturnValue;
    if (is(call, "cudaStreamBeginCapture") || is(call, "cudaStreamEndCapture"))
        capturing = !error && is(call, "cudaStreamBeginCapture");
    Event event = {.error = error};
    if (describe(call, &event)) {
        event.call = call->functionName;
        if (event.kind == EVENT_COPY)
            arrays_describe(&event);
        log_call(event);
        if (!error)
            follow(call, &event);
    } else if (is(call, "cudaLaunchKernel") || is(call, "__cudaLaunchKernel")) {
        if (error && !current.launched)
            log_refused_launch(call, error);
    } else if (error && error != cudaErrorNotReady) {
        log_call((Event){EVENT_FAILURE, .error = error, .call = call->functionName});
    }
}

static void enter_extended_launch(const CUpti_CallbackData *call) {
    const cuLaunchKernelEx_params *given = call->functionParams;
    const CUlaunchConfig *how = given->config;
    Event launch = {EVENT_LAUNCH,
                    GEOMETRY(how->gridDimX, how->gridDimY, how->gridDimZ, how->blockDimX,
                             how->blockDimY, how->blockDimZ),
                    .shared = how->sharedMemBytes, .stream = (uint64_t)how->hStream,
                    .symbol = call->symbolName};
    for (const CUlaunchAttribute *next = how->attrs; next < how->attrs + how->numAttrs; next++) {
        // Sixteen bits to a side.
        if (next->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            launch.cluster = next->value.clusterDim.x | (uint64_t)next->value.clusterDim.y << 16 |
                             (uint64_t)next->value.clusterDim.z << 32;
        if (next->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch.cooperative = next->value.cooperative;
    }
    launch_begin(launch, given->f, given->kernelParams);
}

static void on_driver_call(const CUpti_CallbackData *call) {
    const bool entering = call->callbackSite == CUPTI_API_ENTER;
    const bool cooperative = is(call, "cuLaunchCooperativeKernel");
    if (!strncmp(call->functionName, "cuMemcpy", strlen("cuMemcpy"))) {
        const cuMemcpy_params *given = call->functionParams;
        current.to = given->dst;
        current.from = given->src;
    }
    if (!cooperative && !is(call, "cuLaunchKernel") && !is(call, "cuLaunchKernelEx"))
        return;
    current.launched = true;
    if (!entering) {
        launch_end(*(const CUresult *)call->functionReturnValue);
    } else if (is(call, "cuLaunchKernelEx")) {
        enter_extended_launch(call);
    } else {
        // cuLaunchKernel() has one more, at the end.
        const cuLaunchCooperativeKernel_params *given = call->functionParams;
        launch_begin((Event){EVENT_LAUNCH,
                             GEOMETRY(given->gridDimX, given->gridDimY, given->gridDimZ,
                                      given->blockDimX, given->blockDimY, given->blockDimZ),
                             .shared = given->sharedMemBytes, .stream = (uint64_t)given->hStream,
                             .cooperative = cooperative, .symbol = call->symbolName},
                     given->f, given->kernelParams);
    }
}

static void on_runtime_call(const CUpti_CallbackData *call) {
    if (call->callbackSite == CUPTI_API_ENTER) {
        if (current.depth++)
            return;
        current.launched = false;
        current.to = current.from = 0;
        tripwires_lift();
    } else if (current.depth && !--current.depth) {
        leave_runtime(call);
        tripwires_lay();
    }
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *call) {
    (void)unused;
    (void)id;
    if (is_recording)
        return;
    is_recording = true;
    pthread_mutex_lock(&lock);
    (domain == CUPTI_CB_DOMAIN_RUNTIME_API ? on_runtime_call : on_driver_call)(call);
    pthread_mutex_unlock(&lock);
    is_recording = false;
}

static const char *missing_driver_call(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    // Through a second macro, so that cuda.h can first turn a name into its current version.
#define QUOTED(name) #name
#define FIND_CALL(name)                                                                            \
    if (!(*(void **)&driver.name = dlsym(library, QUOTED(name))))                                  \
        return QUOTED(name);
    RECORDER_DRIVER_CALLS(FIND_CALL)
    return NULL;
}

// CUDA calls this as it starts, in the library that CUDA_INJECTION64_PATH names.
EXPORTED int InitializeInjection(void) {
    if (!log_open(getenv(RECORDING_VARIABLE)))
        return 1;
    CUpti_SubscriberHandle subscriber;
    const char *failed = missing_driver_call();
    if (!failed && (cuptiSubscribe(&subscriber, on_call, NULL) ||
                    cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API) ||
                    cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API)))
        failed = "cuptiSubscribe";
    tripwires_open();
    // What it has printed must not be lost if it is stopped.
    setvbuf(stdout, NULL, _IOLBF, 0);
    log_event((Event){EVENT_START, .error = failed != NULL, .call = failed});
    return 1;
}
