// On a fake driver: what the runtime allocates, loads, keeps and frees.
#include "lib/api/door.h"
#include "tests/library/fake_driver.h"
#include "tests/unit/check.h"

#include <pthread.h>

enum { THREADS = 8, SMALL_LIMIT = 3 };

static Runtime *runtime;

// This one has several steps and a large workspace. Nothing follows the pointers.
static GemmbenchCall split_call(int64_t side, CUstream stream) {
    static _Alignas(256) char operands[OPERAND_COUNT][256];
    return call_of_work(&(Work){.problem = {.type = TYPE_F32,
                                            .out = TYPE_F32,
                                            .m = side,
                                            .n = side,
                                            .k = side,
                                            .batch = 1,
                                            .alpha = 1},
                                .operands = {operands[0], operands[1], operands[2]},
                                .stream = stream});
}

static PlanSummary run(GemmbenchCall call) {
    PlanSummary summary;
    Reason why;
    CHECK_THAT(!door_run(runtime, &call, (Forced){0}, &summary, &why), "%s", why.text);
    CHECK(fake_thread_is_untouched());
    return summary;
}

static void known_problem_costs_only_launches(void) {
    struct CUstream_st stream = fake_stream();
    GemmbenchCall call = split_call(2048, &stream);
    CHECK(!gemmbench_prepare(runtime, &call, NULL, NULL) && !fake.launches && !fake.allocations);
    const int compilations = fake.compilations;
    CHECK(!strcmp(run(call).kernel, "split"));
    const int launches = fake.launches;
    call.alpha = 3;
    run(call);
    CHECK(fake.launches == 2 * launches && fake.compilations == compilations);
    CHECK(fake.allocations_tried == 1 && fake.counters_zeroed == 1);
}

static void workspace_grows_by_doubling(void) {
    struct CUstream_st stream = fake_stream();
    const size_t first = run(split_call(2048, &stream)).workspace_bytes;
    size_t largest = first;
    for (int side = 2048; side < 4096; side += 128) {
        const size_t bytes = run(split_call(side, &stream)).workspace_bytes;
        largest = MAX(largest, bytes);
    }
    CHECK(fake.allocations == 1 && fake.allocations_tried <= 2 + log2((double)largest / first));
    gemmbench_trim(runtime);
    CHECK(!fake.allocations);
}

static void *run_many(void *seed) {
    for (int i = 0; i < 40; i++) {
        struct CUstream_st stream = fake_stream();
        if (i % 4 == 0)
            fake_begin_capture(&stream);
        run(split_call(1 + (i * 97 + *(int *)seed % 2) % 2500, &stream));
        fake_destroy_graph(fake_end_capture(&stream));
    }
    return NULL;
}

static void caches_stay_bounded_under_threads(void) {
    pthread_t threads[THREADS];
    int seeds[THREADS];
    for (int i = 0; i < THREADS; i++) {
        seeds[i] = i;
        CHECK(!pthread_create(&threads[i], NULL, run_many, &seeds[i]));
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    run_many(seeds);
    CHECK(fake.compilations > 30);
    CHECK(fake.modules <= SMALL_LIMIT + 2 * PLAN_STEP_LIMIT && fake.allocations <= SMALL_LIMIT + 2);
}

static FakeGraph capture(CUstream stream, int64_t side) {
    fake_begin_capture(stream);
    run(split_call(side, stream));
    run(split_call(side, stream));
    return fake_end_capture(stream);
}

static void graphs_keep_what_they_use(void) {
    struct CUstream_st stream = fake_stream();
    const FakeGraph first = capture(&stream, 2048), second = capture(&stream, 2048);
    CHECK(fake.allocations == 2 && first.count == 1);
    run_many(&(int){0});
    gemmbench_trim(runtime);
    const int compilations = fake.compilations;
    const GemmbenchCall call = split_call(2048, &stream);
    CHECK(!gemmbench_prepare(runtime, &call, NULL, NULL));
    CHECK(fake.allocations == 2 && fake.compilations == compilations);
    fake_destroy_graph(first);
    gemmbench_trim(runtime);
    CHECK(fake.allocations == 1);
    // CUDA may say only later that a graph is gone.
    gemmbench_destroy(runtime);
    runtime = NULL;
    fake_destroy_graph(second);
}

static void short_memory_is_taken_from_idle_streams(void) {
    struct CUstream_st first = fake_stream(), second = fake_stream();
    run(split_call(2048, &first));
    fake.free_bytes = 0;
    const PlanSummary summary = run(split_call(2048, &second));
    CHECK(!strcmp(summary.kernel, "split") && !summary.lacked_memory && fake.allocations == 1);
}

static void no_memory_gives_a_plan_without_it(void) {
    struct CUstream_st stream = fake_stream();
    fake.free_bytes = 0;
    const PlanSummary summary = run(split_call(2048, &stream));
    CHECK(summary.lacked_memory && !summary.workspace_bytes && fake.launches);
    fake_destroy_graph(capture(&stream, 2048));
    fake.free_bytes = 1 << 30;
    gemmbench_trim(runtime);
    CHECK(!strcmp(run(split_call(2048, &stream)).kernel, "split"));
}

static void limit_is_kept(void) {
    struct CUstream_st stream = fake_stream();
    GemmbenchCall call = split_call(2048, &stream);
    call.workspace_bytes = 1 << 20;
    const PlanSummary summary = run(call);
    CHECK(summary.workspace_bytes <= call.workspace_bytes && !summary.lacked_memory);
    Reason why;
    CHECK(door_run(runtime, &call, (Forced){.kernel = kernel_named("split")}, &(PlanSummary){0},
                   &why) == GEMMBENCH_OUT_OF_MEMORY);
}

static void broken_call_leaves_the_counters_zero(void) {
    struct CUstream_st stream = fake_stream();
    const GemmbenchCall call = split_call(2048, &stream);
    GemmbenchError error;
    fake.refused_launch = 2;
    CHECK(gemmbench_run(runtime, &call, &error) == GEMMBENCH_FAILED);
    CHECK(!strcmp(error.text, "refused") && fake.launches == 2 && fake.counters_zeroed == 2);
}

static void errors_are_returned(void) {
    GemmbenchCall call = split_call(64, NULL);
    GemmbenchError error;
    CHECK(gemmbench_run(NULL, &call, &error) == GEMMBENCH_INVALID);
    CHECK(!strcmp(error.text, "context is NULL"));
    CHECK(gemmbench_run(runtime, NULL, NULL) == GEMMBENCH_INVALID);
    CHECK(gemmbench_create(0, NULL, NULL) == GEMMBENCH_INVALID);
    call.tile_m = call.tile_n = call.tile_k = SIDE_LIMIT;
    CHECK(gemmbench_run(runtime, &call, &error) == GEMMBENCH_UNSUPPORTED && !fake.launches);
}

int main(void) {
    void (*const tests[])(void) = {known_problem_costs_only_launches,
                                   workspace_grows_by_doubling,
                                   caches_stay_bounded_under_threads,
                                   graphs_keep_what_they_use,
                                   short_memory_is_taken_from_idle_streams,
                                   no_memory_gives_a_plan_without_it,
                                   limit_is_kept,
                                   broken_call_leaves_the_counters_zero,
                                   errors_are_returned};
    for (int i = 0; i < COUNT_OF(tests); i++) {
        fake = (Fake){.free_bytes = 1ULL << 36};
        runtime = runtime_create(0, (CacheLimits){SMALL_LIMIT, SMALL_LIMIT, SMALL_LIMIT, false},
                                 &(Reason){0});
        CHECK(runtime);
        tests[i]();
        gemmbench_destroy(runtime);
        CHECK(!fake.modules && !fake.allocations && !fake.contexts && fake_thread_is_untouched());
    }
    return 0;
}
