#include "lib/preload/engine.h"

#include "lib/preload/account.h"
#include "lib/preload/compiler.h"
#include "lib/runtime/driver.h"

#include <pthread.h>
#include <stdlib.h>

// What we have for one CUDA context. None is ever freed: a thread or a graph may use it until the
// process ends.
typedef struct Engine {
    unsigned long long context_id; // a GPU that is reset gets another
    Runtime *runtime;
    _Atomic Outcome state; // OUTCOME_OURS while it can be used
    struct Engine *older;
} Engine;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static Driver driver;
static bool is_usable;
static _Atomic(Engine *) newest;

// CUDA does not survive a fork, and nor do our locks. cuBLAS will report it.
static void stop(void) {
    is_usable = false;
    account_note_failure("the process was forked after it had started CUDA");
}

static void start(void) {
    Reason why;
    is_usable = driver_open(&driver, &why) && compiler_open(&why);
    if (!is_usable)
        account_note_failure(why.text);
    pthread_atfork(NULL, NULL, stop);
}

// NULL unless the program has started it.
static CUcontext primary_context(CUdevice device) {
    CUcontext context = NULL;
    int is_active = 0;
    driver.cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &is_active);
    if (is_active && driver.cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS)
        driver.cuDevicePrimaryCtxRelease(device);
    return context;
}

// A thread that has yet to use CUDA has no context, and cuBLAS would give it the first GPU's.
static CUcontext context_of(CUstream stream) {
    CUcontext context = NULL;
    const CUresult error = driver.cuStreamGetCtx(stream, &context);
    return error == CUDA_ERROR_INVALID_CONTEXT ? primary_context(0) : error ? NULL : context;
}

static Outcome start_runtime(CUcontext context, Runtime **runtime) {
    CUdevice device;
    if (driver.cuCtxPushCurrent(context))
        return OUTCOME_OTHER_CONTEXT;
    const bool is_known = driver.cuCtxGetDevice(&device) == CUDA_SUCCESS;
    driver.cuCtxPopCurrent(&(CUcontext){NULL});
    if (!is_known || primary_context(device) != context)
        return OUTCOME_OTHER_CONTEXT;
    CacheLimits limits = USUAL_CACHE_LIMITS;
    limits.is_guest = true;
    Reason why;
    if (!(*runtime = runtime_create(device, limits, &why))) {
        account_note_failure(why.text);
        return OUTCOME_FAILED;
    }
    // A program's bits must not depend on what the cache holds.
    runtime_set_profile(*runtime, &shipped_profile);
    return OUTCOME_OURS;
}

static Engine *find(unsigned long long context_id) {
    Engine *engine = newest;
    while (engine && engine->context_id != context_id)
        engine = engine->older;
    return engine;
}

static Engine *engine_of(CUstream stream) {
    CUcontext context = context_of(stream);
    unsigned long long id;
    if (!context || driver.cuCtxGetId(context, &id))
        return NULL;
    Engine *engine = find(id);
    if (engine)
        return engine;
    pthread_mutex_lock(&adding);
    engine = find(id);
    if (!engine && (engine = calloc(1, sizeof *engine))) {
        engine->context_id = id;
        engine->state = start_runtime(context, &engine->runtime);
        engine->older = newest;
        newest = engine;
    }
    pthread_mutex_unlock(&adding);
    return engine;
}

static Outcome run(Engine *engine, const Work *work) {
    PlanSummary summary = {0};
    Reason why;
    const WorkStatus status = runtime_run(engine->runtime, work, &summary, &why);
    if (status == WORK_DONE)
        return OUTCOME_OURS;
    if (why.cause == CAUSE_OUT_OF_MEMORY && !summary.launched)
        return OUTCOME_NO_MEMORY;
    if (status == WORK_UNSUPPORTED)
        return OUTCOME_NO_GAIN;
    // To fail again at each call, perhaps after compiling, would slow the program down.
    account_note_failure(why.text);
    engine->state = OUTCOME_FAILED;
    return summary.launched && problem_reads_c(&work->problem) ? OUTCOME_SPOILT : OUTCOME_FAILED;
}

Outcome engine_run(const Route *route, const GemmbenchCall *call) {
    pthread_once(&once, start);
    if (!is_usable)
        return OUTCOME_FAILED;
    Engine *engine = engine_of(call->stream);
    if (!engine || engine->state != OUTCOME_OURS)
        return engine ? engine->state : OUTCOME_OTHER_CONTEXT;
    const Device *device = runtime_device(engine->runtime);
    Work work;
    if (!call_to_work(call, device, true, &work, &(Reason){0}))
        return OUTCOME_UNKNOWN;
    return route_follow(route, device, &work) ? run(engine, &work) : OUTCOME_OTHER_GPU;
}
