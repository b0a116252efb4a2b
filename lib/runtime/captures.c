#include "lib/runtime/captures.h"

#include "lib/runtime/memory.h"

#include <stdatomic.h>

// A graph's memory cannot be taken back, so a guest's graphs together get only this share of it.
#define GUEST_SHARE 16

typedef struct HeldModule {
    Module *module;
    struct HeldModule *next;
} HeldModule;

// One that a branch has outgrown stays in the list, for the nodes that use it.
typedef struct Branch {
    CUstream stream;
    pthread_t thread; // whose stream CU_STREAM_PER_THREAD is
    Workspace workspace;
    struct Branch *older;
} Branch;

struct Capture {
    cuuint64_t id;
    atomic_int owners; // the list and the graph: either may be the last
    HeldModule *modules;
    Branch *branches;
    Capture *older;
};

// CUDA calls it for the graph, on a thread that may not call CUDA, and perhaps after our end.
static void CUDA_CB disown(void *capture) {
    if (atomic_fetch_sub(&((Capture *)capture)->owners, 1) == 1)
        free(capture);
}

static void release(Captures *captures, Capture *capture) {
    for (HeldModule *held = capture->modules, *next; held; held = next) {
        next = held->next;
        module_drop(captures->modules, held->module);
        free(held);
    }
    for (Branch *branch = capture->branches, *older; branch; branch = older) {
        older = branch->older;
        workspace_destroy(captures->workspaces, &branch->workspace);
        free(branch);
    }
    disown(capture);
}

static void sweep(Captures *captures, bool living_too) {
    for (Capture **link = &captures->newest, *capture; (capture = *link);)
        if (living_too || capture->owners == 1) {
            *link = capture->older;
            release(captures, capture);
        } else {
            link = &capture->older;
        }
}

void captures_start(Captures *captures, Modules *modules, Workspaces *workspaces) {
    *captures = (Captures){.modules = modules, .workspaces = workspaces};
    pthread_mutex_init(&captures->lock, NULL);
}

void captures_end(Captures *captures) {
    sweep(captures, true);
    pthread_mutex_destroy(&captures->lock);
}

void captures_trim(Captures *captures) {
    pthread_mutex_lock(&captures->lock);
    sweep(captures, false);
    pthread_mutex_unlock(&captures->lock);
}

static Capture *add(Captures *captures, cuuint64_t id, CUgraph graph, Reason *why) {
    const Driver *driver = &captures->modules->gpu->driver;
    sweep(captures, false);
    Capture *capture = host_allocate(sizeof *capture, why);
    if (!capture)
        return NULL;
    *capture = (Capture){.id = id, .owners = 2, .older = captures->newest};
    CUuserObject object;
    if (!driver_check(driver,
                      driver->cuUserObjectCreate(&object, capture, disown, 1,
                                                 CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
                      why)) {
        free(capture);
        return NULL;
    }
    if (driver_check(driver,
                     driver->cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE),
                     why))
        return captures->newest = capture;
    driver->cuUserObjectRelease(object, 1);
    disown(capture);
    return NULL;
}

static CUresult capture_info(const Driver *driver, CUstream stream, CUstreamCaptureStatus *status,
                             cuuint64_t *id, CUgraph *graph) {
#if CUDA_VERSION >= 13000
    return driver->cuStreamGetCaptureInfo(stream, status, id, graph, NULL, NULL, NULL);
#else
    return driver->cuStreamGetCaptureInfo(stream, status, id, graph, NULL, NULL);
#endif
}

bool capture_lock(Captures *captures, CUstream stream, Capture **capture, Reason *why) {
    const Driver *driver = &captures->modules->gpu->driver;
    CUstreamCaptureStatus status;
    cuuint64_t id;
    CUgraph graph;
    *capture = NULL;
    if (!driver_check(driver, capture_info(driver, stream, &status, &id, &graph), why))
        return false;
    if (status == CU_STREAM_CAPTURE_STATUS_NONE)
        return true;
    if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return driver_check(driver, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, why);
    pthread_mutex_lock(&captures->lock);
    Capture *found = captures->newest;
    while (found && found->id != id)
        found = found->older;
    *capture = found ? found : add(captures, id, graph, why);
    if (!*capture)
        capture_unlock(captures);
    return *capture;
}

void capture_unlock(Captures *captures) {
    pthread_mutex_unlock(&captures->lock);
}

bool capture_keep_module(Captures *captures, Capture *capture, Module *module, Reason *why) {
    for (const HeldModule *held = capture->modules; held; held = held->next)
        if (held->module == module)
            return true;
    HeldModule *held = host_allocate(sizeof *held, why);
    if (!held)
        return false;
    module_hold_again(captures->modules, module);
    *held = (HeldModule){module, capture->modules};
    capture->modules = held;
    return true;
}

static bool is_branch_of(const Branch *branch, CUstream stream) {
    return branch->stream == stream &&
           (stream != CU_STREAM_PER_THREAD || pthread_equal(branch->thread, pthread_self()));
}

// The workspace is filled now, and not by a node, which every launch of the graph would pay for.
static Branch *add_branch(Workspaces *workspaces, Capture *capture, CUstream stream, Need need,
                          size_t old_bytes, Reason *why) {
    const Gpu *gpu = workspaces->gpu;
    Branch *branch = host_allocate(sizeof *branch, why);
    if (!branch)
        return NULL;
    *branch = (Branch){.stream = stream, .thread = pthread_self(), .older = capture->branches};
    if (workspace_create(workspaces, need, old_bytes, gpu->own_stream, &branch->workspace, why) &&
        driver_check(&gpu->driver, gpu->driver.cuStreamSynchronize(gpu->own_stream), why))
        return capture->branches = branch;
    workspace_destroy(workspaces, &branch->workspace);
    free(branch);
    return NULL;
}

static size_t spare_bytes(const Captures *captures) {
    size_t spare = captures->workspaces->gpu->device.memory_bytes / GUEST_SHARE;
    for (const Capture *capture = captures->newest; capture; capture = capture->older)
        for (const Branch *branch = capture->branches; branch; branch = branch->older)
            spare -= MIN(spare, branch->workspace.bytes);
    return spare;
}

bool capture_workspace(Captures *captures, Capture *capture, CUstream stream, Need need,
                       char **memory, Reason *why) {
    const Branch *branch = capture->branches;
    while (branch && !is_branch_of(branch, stream))
        branch = branch->older;
    const size_t old_bytes = branch ? branch->workspace.bytes : 0;
    if (!branch || old_bytes < need.bytes) {
        if (captures->workspaces->is_guest)
            need.limit = MIN(need.limit, spare_bytes(captures));
        if (need.bytes > need.limit)
            return refuse_for_memory(why, "GPU", need.bytes);
        branch = add_branch(captures->workspaces, capture, stream, need, old_bytes, why);
    }
    if (branch)
        *memory = branch->workspace.memory;
    return branch;
}
