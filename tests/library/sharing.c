// On a GPU: threads, streams and graphs that share a context get the bits that one thread does.
// The arguments name the scenarios to run.
#include "tests/library/products.h"

#include <pthread.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 6 };

typedef struct Caller {
    GemmbenchContext *context;
    cudaStream_t stream;
    int number;
    cudaGraphExec_t graph;
} Caller;

static Outputs outputs[THREADS];

static void check_all(const char *what) {
    for (int i = 0; i < THREADS; i++)
        outputs_check(&outputs[i], what);
}

static void on_threads(void *(*body)(void *), Caller *callers, int count) {
    pthread_t threads[THREADS];
    for (int i = 0; i < count; i++)
        CHECK(!pthread_create(&threads[i], NULL, body, &callers[i]));
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *run_rounds(void *data) {
    const Caller *caller = data;
    for (int round = 0; round < ROUNDS; round++)
        products_run(caller->context, &outputs[caller->number], caller->stream, caller->number);
    return NULL;
}

// With no stream given, each thread has one of its own.
static void share_among_threads(const cudaStream_t *stream, const char *what) {
    GemmbenchContext *context = new_context();
    Caller callers[THREADS];
    for (int i = 0; i < THREADS; i++)
        callers[i] = (Caller){context, stream ? *stream : new_stream(), i, NULL};
    on_threads(run_rounds, callers, THREADS);
    check_all(what);
    gemmbench_destroy(context);
}

static void threads(void) {
    share_among_threads(NULL, "a stream each");
    share_among_threads(&(cudaStream_t){cudaStreamPerThread}, "the threads' default streams");
    share_among_threads(&(cudaStream_t){NULL}, "the legacy stream");
}

static cudaGraphExec_t end_capture(cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiate(&instance, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return instance;
}

static cudaGraphExec_t capture(GemmbenchContext *context, cudaStream_t stream, int number,
                               enum cudaStreamCaptureMode mode) {
    CUDA(cudaStreamBeginCapture(stream, mode));
    products_run(context, &outputs[number], stream, number);
    return end_capture(stream);
}

static void launch_together(const cudaGraphExec_t *graphs, int count) {
    cudaStream_t streams[THREADS];
    for (int i = 0; i < count; i++)
        streams[i] = new_stream();
    for (int turn = 0; turn < ROUNDS * count; turn++)
        CUDA(cudaGraphLaunch(graphs[turn % count], streams[turn % count]));
    for (int i = 0; i < count; i++) {
        CUDA(cudaGraphExecDestroy(graphs[i]));
        CUDA(cudaStreamDestroy(streams[i]));
    }
}

// The first call of each context is a captured one. The graphs then run beside their own stream.
static void graphs_of_one_stream(void) {
    const enum cudaStreamCaptureMode modes[] = {cudaStreamCaptureModeGlobal,
                                                cudaStreamCaptureModeThreadLocal,
                                                cudaStreamCaptureModeRelaxed};
    for (int mode = 0; mode < COUNT_OF(modes); mode++) {
        GemmbenchContext *context = new_context();
        Caller direct = {context, new_stream(), THREADS - 1, NULL};
        cudaGraphExec_t graphs[THREADS - 1];
        for (int i = 0; i < COUNT_OF(graphs); i++)
            graphs[i] = capture(context, direct.stream, i, modes[mode]);
        launch_together(graphs, COUNT_OF(graphs));
        run_rounds(&direct);
        check_all("graphs of one stream");
        gemmbench_destroy(context);
    }
}

static void *capture_own(void *data) {
    Caller *caller = data;
    caller->graph =
        capture(caller->context, caller->stream, caller->number, cudaStreamCaptureModeThreadLocal);
    return NULL;
}

static void graphs_of_threads(void) {
    GemmbenchContext *context = new_context();
    Caller callers[THREADS];
    cudaGraphExec_t graphs[THREADS];
    for (int i = 0; i < THREADS; i++)
        callers[i] = (Caller){context, i % 2 ? new_stream() : cudaStreamPerThread, i, NULL};
    on_threads(capture_own, callers, THREADS);
    for (int i = 0; i < THREADS; i++)
        graphs[i] = callers[i].graph;
    launch_together(graphs, THREADS);
    check_all("graphs of several threads");
    gemmbench_destroy(context);
}

static void make_wait(cudaStream_t waiter, cudaStream_t awaited) {
    cudaEvent_t event;
    CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CUDA(cudaEventRecord(event, awaited));
    CUDA(cudaStreamWaitEvent(waiter, event, 0));
    CUDA(cudaEventDestroy(event));
}

static void branches(void) {
    GemmbenchContext *context = new_context();
    cudaStream_t streams[THREADS];
    for (int i = 0; i < THREADS; i++)
        streams[i] = new_stream();
    CUDA(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    for (int i = THREADS - 1; i >= 0; i--) {
        if (i)
            make_wait(streams[i], streams[0]);
        products_run(context, &outputs[i], streams[i], i);
    }
    for (int i = 1; i < THREADS; i++)
        make_wait(streams[0], streams[i]);
    launch_together(&(cudaGraphExec_t){end_capture(streams[0])}, 1);
    check_all("branches of one graph");
    gemmbench_destroy(context);
}

static GemmbenchContext *forgetful_context(void) {
    Reason why;
    GemmbenchContext *context = runtime_create(0, (CacheLimits){0}, &why);
    CHECK_THAT(context, "%s", why.text);
    return context;
}

// A global capture forbids other threads to allocate, load or free, and fails if they do.
static void beside_a_capture(void) {
    cudaStream_t captured = new_stream(), other = new_stream();
    CUDA(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    GemmbenchContext *context = forgetful_context();
    on_threads(run_rounds, &(Caller){context, other, 1, NULL}, 1);
    gemmbench_trim(context);
    products_run(context, &outputs[0], captured, 0);
    launch_together(&(cudaGraphExec_t){end_capture(captured)}, 1);
    outputs_check(&outputs[0], "the capture");
    outputs_check(&outputs[1], "the thread beside it");
    gemmbench_destroy(context);
}

static void CUDART_CB hold_up(void *unused) {
    (void)unused;
    usleep(20000);
}

// Each call evicts the kernels and the workspace of the last, whose work has yet to start.
static void eviction(void) {
    GemmbenchContext *context = forgetful_context();
    cudaStream_t streams[] = {new_stream(), new_stream()};
    cudaGraphExec_t graph = capture(context, streams[0], 0, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < PRODUCT_COUNT; i++) {
        const GemmbenchCall call = product_call(i, &outputs[1], streams[i % 2]);
        CHECK(!gemmbench_prepare(context, &call, NULL, NULL));
        CUDA(cudaLaunchHostFunc(call.stream, hold_up, NULL));
        run_call(context, &call);
    }
    gemmbench_trim(context);
    CUDA(cudaLaunchHostFunc(streams[0], hold_up, NULL));
    CUDA(cudaGraphLaunch(graph, streams[0]));
    CUDA(cudaGraphExecDestroy(graph));
    gemmbench_trim(context);
    gemmbench_destroy(context);
    outputs_check(&outputs[0], "a graph whose kernels were evicted");
    outputs_check(&outputs[1], "calls whose kernels were evicted");
}

static void own_workspace(void) {
    const size_t bytes = 1 << 28;
    GemmbenchContext *context = new_context();
    char *workspace;
    CUDA(cudaMalloc((void **)&workspace, bytes));
    for (int i = 0; i < PRODUCT_COUNT; i++) {
        GemmbenchCall call = product_call(i, &outputs[0], NULL);
        call.workspace = workspace + 3;
        call.workspace_bytes = bytes - 3;
        CUDA(cudaMemsetAsync(workspace, 1, bytes, NULL));
        run_call(context, &call);
    }
    outputs_check(&outputs[0], "the caller's workspace");
    gemmbench_destroy(context);
    CUDA(cudaFree(workspace));
}

int main(int count, char **names) {
#define SCENARIO(name)                                                                             \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(threads),           SCENARIO(graphs_of_one_stream),
                     SCENARIO(graphs_of_threads), SCENARIO(branches),
                     SCENARIO(beside_a_capture),  SCENARIO(eviction),
                     SCENARIO(own_workspace)};
    products_make();
    for (int i = 0; i < THREADS; i++)
        outputs[i] = outputs_make();
    for (int i = 0; i < COUNT_OF(scenarios); i++)
        for (int named = 1; named < count; named++)
            if (!strcmp(names[named], scenarios[i].name)) {
                scenarios[i].run();
                printf("%s\n", scenarios[i].name);
                fflush(stdout);
            }
    return 0;
}
