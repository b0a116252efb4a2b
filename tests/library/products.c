#include "tests/library/products.h"

static const struct {
    Type type;
    int64_t m, n, k, batch;
} shapes[PRODUCT_COUNT] = {
    {TYPE_BF16, 256, 256, 16384, 1}, {TYPE_F16, 1536, 1536, 4096, 1},
    {TYPE_BF16, 1001, 999, 1003, 1}, {TYPE_F32, 1024, 1024, 1024, 1},
    {TYPE_F64, 1536, 1536, 1536, 1}, {TYPE_I32, 128, 128, 8192, 1},
    {TYPE_BF16, 8, 512, 16384, 1},   {TYPE_F32, 7, 5, 9, 1000},
    {TYPE_BF16, 640, 640, 8192, 1},
};

static GemmbenchCall calls[PRODUCT_COUNT];
static size_t c_bytes[PRODUCT_COUNT];
static void *expected[PRODUCT_COUNT];

GemmbenchContext *new_context(void) {
    GemmbenchContext *context;
    GemmbenchError error;
    CHECK_THAT(!gemmbench_create(0, &context, &error), "%s", error.text);
    return context;
}

void run_call(GemmbenchContext *context, const GemmbenchCall *call) {
    GemmbenchError error;
    CHECK_THAT(!gemmbench_run(context, call, &error), "%s", error.text);
}

cudaStream_t new_stream(void) {
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// Real numbers, so that a sum in another order has other bits.
static void *random_operand(const Problem *problem, Operand operand) {
    const Format format = type_info(problem->type)->format;
    const size_t bytes = problem_bytes(problem, operand);
    void *on_host = malloc(bytes), *on_gpu;
    CHECK(on_host);
    for (int64_t i = 0; i < problem_elements(problem, operand); i++)
        element_store(format, on_host, i, 16 * drand48() - 8);
    CUDA(cudaMalloc(&on_gpu, bytes));
    CUDA(cudaMemcpy(on_gpu, on_host, bytes, cudaMemcpyDefault));
    free(on_host);
    return on_gpu;
}

static void *download(const Outputs *outputs, int index) {
    void *copy = malloc(c_bytes[index]);
    CHECK(copy);
    CUDA(cudaMemcpy(copy, outputs->c[index], c_bytes[index], cudaMemcpyDefault));
    return copy;
}

// A lone kernel with more workspace than its counters hands partial sums from block to block.
static void check_kinds_of_plan(GemmbenchContext *context) {
    int stream_k = 0, several_steps = 0;
#pragma omp parallel for reduction(+ : stream_k, several_steps)
    for (int i = 0; i < PRODUCT_COUNT; i++) {
        Step steps[PLAN_STEP_LIMIT];
        GemmbenchPlan plan;
        const int count = door_steps(context, &calls[i], (Forced){0}, steps);
        CHECK(!gemmbench_prepare(context, &calls[i], &plan, NULL));
        stream_k += count == 1 && plan.workspace_bytes > PLAN_COUNTER_BYTES &&
                    !strcmp(plan.kernel, "wgmma");
        several_steps += count > 1;
    }
    if (runtime_device(context)->arch == 90)
        CHECK_THAT(stream_k >= 2 && several_steps >= 2,
                   "%d are stream-K, and %d have several steps", stream_k, several_steps);
}

void products_make(void) {
    for (int i = 0; i < PRODUCT_COUNT; i++) {
        Work work = {.problem = {.type = shapes[i].type,
                                 .out = type_info(shapes[i].type)->out,
                                 .m = shapes[i].m,
                                 .n = shapes[i].n,
                                 .k = shapes[i].k,
                                 .batch = shapes[i].batch,
                                 .alpha = 1}};
        for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++)
            work.operands[operand] = random_operand(&work.problem, operand);
        calls[i] = call_of_work(&work);
        c_bytes[i] = problem_bytes(&work.problem, OPERAND_C);
    }
    GemmbenchContext *context = new_context();
    check_kinds_of_plan(context);
    const Outputs outputs = outputs_make();
    products_run(context, &outputs, NULL, 0);
    for (int i = 0; i < PRODUCT_COUNT; i++)
        expected[i] = download(&outputs, i);
    outputs_free(&outputs);
    gemmbench_destroy(context);
}

GemmbenchCall product_call(int index, const Outputs *outputs, cudaStream_t stream) {
    GemmbenchCall call = calls[index];
    call.c = outputs->c[index];
    call.stream = stream;
    return call;
}

void products_run(GemmbenchContext *context, const Outputs *outputs, cudaStream_t stream,
                  int first) {
    for (int i = first; i < first + PRODUCT_COUNT; i++) {
        const GemmbenchCall call = product_call(i % PRODUCT_COUNT, outputs, stream);
        run_call(context, &call);
    }
}

static void spoil(const Outputs *outputs) {
    static int filler;
    filler++;
    for (int i = 0; i < PRODUCT_COUNT; i++)
        CUDA(cudaMemset(outputs->c[i], filler, c_bytes[i]));
    CUDA(cudaDeviceSynchronize());
}

Outputs outputs_make(void) {
    Outputs outputs;
    for (int i = 0; i < PRODUCT_COUNT; i++)
        CUDA(cudaMalloc(&outputs.c[i], c_bytes[i]));
    spoil(&outputs);
    return outputs;
}

void outputs_check(const Outputs *outputs, const char *what) {
    CUDA(cudaDeviceSynchronize());
    for (int i = 0; i < PRODUCT_COUNT; i++) {
        void *got = download(outputs, i);
        CHECK_THAT(!memcmp(got, expected[i], c_bytes[i]), "%s: product %d has other bits", what, i);
        free(got);
    }
    spoil(outputs);
}

void outputs_free(const Outputs *outputs) {
    for (int i = 0; i < PRODUCT_COUNT; i++)
        CUDA(cudaFree(outputs->c[i]));
}
