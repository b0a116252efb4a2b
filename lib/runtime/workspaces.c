#include "lib/runtime/workspaces.h"

#include "lib/base/clock.h"
#include "lib/plan/plan.h"
#include "lib/runtime/memory.h"

#define SHORTAGE_SECONDS 1.0
// About what cuBLAS asks for each stream. Borrowing costs the host three more calls,
// which a product that needs more than this can hide.
#define GUEST_STREAM_BYTES ((size_t)34 << 20)

static void release(void *owner, void *entry) {
    workspace_destroy(owner, &((StreamWorkspace *)entry)->workspace);
}

// It keeps what it has been given, and never makes one stream wait for another's memory.
static CUmemoryPool create_pool(const Gpu *gpu) {
    const Driver *driver = &gpu->driver;
    const CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->handle}};
    CUmemoryPool pool = NULL;
    Visit visit;
    if (!gpu_enter(gpu, &visit, &(Reason){0}))
        return NULL;
    if (driver->cuMemPoolCreate(&pool, &properties) == CUDA_SUCCESS) {
        driver->cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                                      &(cuuint64_t){gpu->device.memory_bytes});
        driver->cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
                                      &(int){0});
    }
    gpu_leave(gpu, visit);
    return pool;
}

void workspaces_start(Workspaces *workspaces, const Gpu *gpu, int stream_limit, bool is_guest) {
    static const LruKind kind = {.entry_bytes = sizeof(StreamWorkspace), .release = release};
    workspaces->gpu = gpu;
    workspaces->stream_limit = stream_limit;
    workspaces->is_guest = is_guest;
    workspaces->pool = is_guest ? create_pool(gpu) : NULL;
    lru_start(&workspaces->streams, &kind, workspaces);
}

void workspaces_end(Workspaces *workspaces) {
    lru_end(&workspaces->streams);
    if (workspaces->pool)
        workspaces->gpu->driver.cuMemPoolDestroy(workspaces->pool);
}

void workspaces_trim(Workspaces *workspaces) {
    lru_trim(&workspaces->streams, 0);
}

void workspaces_note_shortage(Workspaces *workspaces, bool is_short) {
    workspaces->short_until = is_short ? clock_seconds() + SHORTAGE_SECONDS : 0;
}

bool workspaces_are_short(const Workspaces *workspaces) {
    return clock_seconds() < workspaces->short_until;
}

static bool worth_trying(const Workspaces *workspaces, size_t bytes, Reason *why) {
    return bytes <= PLAN_COUNTER_BYTES || !workspaces_are_short(workspaces) ||
           refuse_for_memory(why, "GPU", bytes);
}

bool workspace_zero_counters(const Gpu *gpu, void *memory, CUstream stream, Reason *why) {
    return driver_check(
        &gpu->driver,
        gpu->driver.cuMemsetD8Async((CUdeviceptr)memory, 0, PLAN_COUNTER_BYTES, stream), why);
}

static bool allocate_exactly(const Driver *driver, size_t bytes, Workspace *workspace,
                             Reason *why) {
    CUdeviceptr memory;
    const CUresult error = driver->cuMemAlloc(&memory, bytes);
    if (error == CUDA_SUCCESS)
        *workspace = (Workspace){(char *)memory, bytes}; // NOLINT(performance-no-int-to-ptr)
    return error == CUDA_ERROR_OUT_OF_MEMORY ? refuse_for_memory(why, "GPU", bytes)
                                             : driver_check(driver, error, why);
}

bool workspace_create(Workspaces *workspaces, Need need, size_t old_bytes, CUstream stream,
                      Workspace *workspace, Reason *why) {
    const Driver *driver = &workspaces->gpu->driver;
    // Doubling keeps the number of replacements small.
    const size_t roomy = MIN(2 * old_bytes, need.limit);
    if (!worth_trying(workspaces, need.bytes, why) ||
        !((roomy > need.bytes && allocate_exactly(driver, roomy, workspace, why)) ||
          allocate_exactly(driver, need.bytes, workspace, why)))
        return false;
    // Beyond the counters, NaN: a kernel that reads what it has not written then fails its check.
    if (driver_check(
            driver,
            driver->cuMemsetD8Async((CUdeviceptr)workspace->memory, 0xFF, workspace->bytes, stream),
            why) &&
        workspace_zero_counters(workspaces->gpu, workspace->memory, stream, why))
        return true;
    workspace_destroy(workspaces, workspace);
    return false;
}

// Freeing waits for the work that the GPU has been given. That spares each call an event, which
// would keep the next kernel from being launched early.
void workspace_destroy(const Workspaces *workspaces, Workspace *workspace) {
    if (workspace->memory)
        workspaces->gpu->driver.cuMemFree((CUdeviceptr)workspace->memory);
    *workspace = (Workspace){0};
}

static bool grow(Workspaces *workspaces, Workspace *workspace, CUstream stream, Need need,
                 Reason *why) {
    // A guest's is never replaced, since freeing would wait for the host program's work.
    if (workspaces->is_guest)
        need.bytes = GUEST_STREAM_BYTES;
    if (!worth_trying(workspaces, need.bytes, why))
        return false;
    const size_t old_bytes = workspace->bytes;
    workspace_destroy(workspaces, workspace);
    // Nothing tells us when a stream is destroyed.
    lru_trim(&workspaces->streams, workspaces->stream_limit);
    if (workspace_create(workspaces, need, old_bytes, stream, workspace, why))
        return true;
    if (workspaces->is_guest)
        workspaces_note_shortage(workspaces, true);
    return false;
}

StreamWorkspace *stream_workspace_lock(Workspaces *workspaces, CUstream stream, Need need,
                                       Reason *why) {
    const Driver *driver = &workspaces->gpu->driver;
    // Unlike a handle, it is never reused, and it tells the threads' default streams apart.
    unsigned long long id;
    if (!driver_check(driver, driver->cuStreamGetId(stream, &id), why))
        return NULL;
    StreamWorkspace *held = lru_hold(&workspaces->streams, id, NULL, why);
    if (!held)
        return NULL;
    pthread_mutex_lock(&held->entry.lock);
    if (need.bytes <= held->workspace.bytes ||
        grow(workspaces, &held->workspace, stream, need, why))
        return held;
    stream_workspace_unlock(workspaces, held);
    return NULL;
}

void stream_workspace_unlock(Workspaces *workspaces, StreamWorkspace *held) {
    pthread_mutex_unlock(&held->entry.lock);
    lru_drop(&workspaces->streams, held);
}

bool workspace_is_borrowed(const Workspaces *workspaces, size_t bytes) {
    return workspaces->is_guest && bytes > GUEST_STREAM_BYTES;
}

bool workspace_borrow(Workspaces *workspaces, size_t bytes, CUstream stream, char **memory,
                      Reason *why) {
    const Driver *driver = &workspaces->gpu->driver;
    if (!workspaces->pool || workspaces_are_short(workspaces))
        return refuse_for_memory(why, "GPU", bytes);
    CUdeviceptr borrowed;
    const CUresult error =
        driver->cuMemAllocFromPoolAsync(&borrowed, bytes, workspaces->pool, stream);
    if (error == CUDA_ERROR_OUT_OF_MEMORY)
        workspaces_note_shortage(workspaces, true);
    if (!driver_check(driver, error, why))
        return false;
    *memory = (char *)borrowed; // NOLINT(performance-no-int-to-ptr)
    if (workspace_zero_counters(workspaces->gpu, *memory, stream, why))
        return true;
    workspace_return(workspaces, *memory, stream);
    return false;
}

void workspace_return(const Workspaces *workspaces, char *memory, CUstream stream) {
    workspaces->gpu->driver.cuMemFreeAsync((CUdeviceptr)memory, stream);
}
