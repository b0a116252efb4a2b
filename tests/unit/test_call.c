// What the library makes of a call before it plans, and what a launcher is given.
#include "lib/api/call.h"
#include "lib/plan/scale.h"
#include "tests/unit/check.h"
#include "tests/unit/devices.h"

static _Alignas(256) char a[256], b[256], c[256];

static const GemmbenchCall good = {.type = GEMMBENCH_F16,
                                   .out = GEMMBENCH_F32,
                                   .m = 3,
                                   .n = 5,
                                   .k = 7,
                                   .batch = 1,
                                   .alpha = 1,
                                   .a = a,
                                   .b = b,
                                   .c = c};
static Reason why;
static Work work;

static bool translate(const GemmbenchCall *call) {
    const Device device = test_device(90);
    return call_to_work(call, &device, true, &work, &why);
}

// Translates the good call after these assignments.
#define WITH(...) (call = good, __VA_ARGS__, translate(&call))
#define REFUSED(start, ...)                                                                        \
    CHECK_THAT(!WITH(__VA_ARGS__) && strstr(why.text, start) == why.text, "%s", why.text)

static GemmbenchCall call;

static void bad_members_are_named(void) {
    REFUSED("op is 7", call.op = 7);
    REFUSED("type is -1", call.type = -1);
    REFUSED("type is 9", call.type = GEMMBENCH_FOLD8);
    REFUSED("out is 12", call.out = 12);
    REFUSED("out is f64, but f16 gives f16 or f32", call.out = GEMMBENCH_F64);
    REFUSED("out is f32, but f16 gives f16", call.op = GEMMBENCH_ADD);
    REFUSED("m is -1", call.m = -1);
    REFUSED("k is 2000000001", call.k = SIDE_LIMIT + 1);
    REFUSED("batch is -2", call.batch = -2, call.n = 0);
    REFUSED("tile_n is -8", call.tile_n = -8);
    REFUSED("lda is 6", call.lda = 6);
    REFUSED("ldb is 5", call.ldb = 5, call.b_transposed = 1);
    REFUSED("ldc is 2", call.ldc = 2, call.column_major = 1);
    REFUSED("the stride of A is -1", call.batch = 2, call.stride_a = -1);
    REFUSED("with ldc 5 and a stride of 0", call.batch = 2);
    REFUSED("a is NULL", call.a = NULL);
    REFUSED("c is NULL", call.c = NULL, call.k = 0);
    REFUSED("b is 0x", call.b = b + 1);
    REFUSED("c is the same as a", call.c = a);
    REFUSED("alpha: f16", call.alpha = 1e300);
    REFUSED("beta: i8", call.type = GEMMBENCH_I8, call.out = GEMMBENCH_I32, call.beta = 0.5);
    REFUSED("epilogue is 4", call.epilogue = 4);
    REFUSED("epilogue is set", call.type = call.out = GEMMBENCH_I32,
            call.epilogue = GEMMBENCH_BIAS);
    REFUSED("bias is NULL", call.epilogue = GEMMBENCH_BIAS);
    REFUSED("bias is 0x", call.epilogue = GEMMBENCH_BIAS, call.bias = b + 2);
    REFUSED("reserved", call.reserved[7] = 1);
    REFUSED("m, n, k, batch", call.m = call.n = call.k = SIDE_LIMIT);
}

static void edge_cases_are_as_in_blas(void) {
    CHECK(WITH(call.m = 0, call.a = call.b = call.c = NULL) && !work.kernel);
    CHECK(WITH(call.n = 0) && !work.kernel);
    CHECK(WITH(call.batch = 0) && !work.kernel);
    CHECK(WITH(call.k = 0, call.beta = 1) && !work.kernel);
    CHECK(WITH(call.k = 0, call.beta = 1, call.epilogue = GEMMBENCH_BIAS, call.bias = b) &&
          work.kernel);
    CHECK(WITH(call.k = 0, call.a = call.b = NULL) && work.kernel == &scale_kernel);
    CHECK(WITH(call.alpha = 0, call.beta = 2, call.a = NULL) && work.kernel == &scale_kernel);
    CHECK(WITH(call.op = GEMMBENCH_ADD, call.out = GEMMBENCH_F16, call.k = 0) &&
          work.kernel == kernel_named("auto"));
}

static void equal_problems_are_stated_alike(void) {
    CHECK(translate(&good));
    const Problem plain = work.problem;
    CHECK(WITH(call.lda = 7, call.ldc = 5, call.stride_b = 99, call.a = a + 128) &&
          problem_equal(&work.problem, &plain));
    CHECK(WITH(call.a = a + 48, call.c = c + 12));
    CHECK(work.problem.storage[OPERAND_A].offset == 8 &&
          work.problem.storage[OPERAND_C].offset == 1);
}

static void column_major_is_exchanged(void) {
    CHECK(WITH(call.column_major = 1, call.a_transposed = 1, call.lda = 8, call.batch = 2,
               call.stride_a = 40, call.stride_c = 16, call.tile_m = 64));
    const GemmbenchCall seen = call_of_work(&work);
    CHECK(!seen.column_major && seen.m == 5 && seen.n == 3 && seen.a == b && seen.b == a);
    CHECK(!seen.a_transposed && seen.b_transposed && seen.tile_n == 64 && !seen.tile_m);
    CHECK(seen.lda == 7 && seen.ldb == 8 && seen.ldc == 3);
    CHECK(seen.stride_a == 0 && seen.stride_b == 40 && seen.stride_c == 16);
}

static void kinds_are_carried(void) {
    REFUSED("a conjugate transpose needs", call.b_conjugated = 1);
    REFUSED("beta: f16 takes a real number", call.beta_imag = 1);
    REFUSED("scaling is 3", call.scaling = 3);
    REFUSED("group_ends is NULL", call.groups = 2);
    REFUSED("b_scales is 0x", call.type = GEMMBENCH_E4M3, call.scaling = GEMMBENCH_ROW_SCALES,
            call.a_scales = (float *)a, call.b_scales = (float *)b + 1);

    CHECK(WITH(call.type = call.out = GEMMBENCH_C64, call.column_major = 1, call.a_conjugated = 1,
               call.alpha = 0, call.alpha_imag = 2, call.beta_imag = 3));
    GemmbenchCall seen = call_of_work(&work);
    CHECK(work.kernel != &scale_kernel && !seen.a_conjugated && seen.b_conjugated);
    CHECK(seen.alpha_imag == 2 && seen.beta_imag == 3);
    CHECK(WITH(call.type = call.out = GEMMBENCH_C64, call.k = 0, call.beta = call.beta_imag = 1) &&
          work.kernel == &scale_kernel);

    CHECK(WITH(call.type = GEMMBENCH_E4M3, call.groups = 2, call.group_ends = (int32_t *)c,
               call.stride_b = 48, call.scaling = GEMMBENCH_BLOCK_SCALES,
               call.a_scales = (float *)a, call.b_scales = (float *)b));
    seen = call_of_work(&work);
    CHECK(seen.groups == 2 && seen.group_ends == call.group_ends && seen.stride_b == 48);
    CHECK(seen.scaling == call.scaling && seen.a_scales == call.a_scales &&
          seen.b_scales == call.b_scales);
}

static void workspace_is_aligned(void) {
    static _Alignas(256) char space[1024];
    CHECK(WITH(call.workspace = space + 6, call.workspace_bytes = 1000));
    CHECK(work.workspace == space + 256 && work.workspace_limit == 750);
    CHECK(WITH(call.workspace = space + 6, call.workspace_bytes = 100) && !work.workspace_limit);
}

// Launchers that are already built read these members at these places.
static void members_keep_their_places(void) {
#define AT(member) offsetof(GemmbenchCall, member)
    CHECK(AT(type) == 4 && AT(a_transposed) == 12 && AT(m) == 24 && AT(lda) == 56);
    CHECK(AT(alpha) == 80 && AT(a) == 96 && AT(tile_m) == 120 && AT(stream) == 136);
    CHECK(AT(bias) == 192 && AT(a_conjugated) == 200 && AT(groups) == 224 && AT(b_scales) == 248);
    CHECK(AT(workspace_bytes) == 152 && AT(stride_a) == 160 && sizeof(GemmbenchCall) == 320);
}

int main(void) {
    bad_members_are_named();
    edge_cases_are_as_in_blas();
    equal_problems_are_stated_alike();
    column_major_is_exchanged();
    kinds_are_carried();
    workspace_is_aligned();
    members_keep_their_places();
    return 0;
}
