// Kernels that add two matrices, run thread by thread on the CPU, have their launches inferred.
#include "tests/unit/check.h"
#include "tool/base/watch.h"
#include "tool/diagnose/diagnosis.h"
#include "tool/diagnose/screening.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/user/args.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum {
    X_IS_ROW,
    PATCHES,           // 128 threads share a tile of 64x32
    UNGUARDED_PATCHES, // the same, with no bounds check
    TWENTY,            // a fixed tile of 20x20
    FLAT,
    GRID_STRIDE,
    THREAD_PER_COLUMN,
    LACKS_BLOCK_DIM,
    SCATTERED, // no block makes it cover C
} Style;

typedef struct {
    Runner runner;
    Style style;
    const Subject *subject;
    Operands operands;
    int64_t m, n;
    Dim grid, block;
} Adder;

static void add_element(const Adder *self, int64_t row, int64_t column) {
    const float *a = self->operands.at[OPERAND_A], *b = self->operands.at[OPERAND_B];
    float *c = self->operands.at[OPERAND_C];
    const int64_t at = row * self->n + column;
    if (self->style == UNGUARDED_PATCHES || (row < self->m && column < self->n))
        c[at] = a[at] + b[at];
}

static void run_thread(const Adder *self, int64_t bx, int64_t by, int64_t tx, int64_t ty) {
    const int64_t x = bx * self->block.x + tx, y = by * self->block.y + ty;
    switch (self->style) {
    case X_IS_ROW:
        add_element(self, x, y);
        break;
    case PATCHES:
    case UNGUARDED_PATCHES:
        for (int i = 0; i < 16; i++)
            add_element(self, by * 64 + tx / 8 * 4 + i / 4, bx * 32 + tx % 8 * 4 + i % 4);
        break;
    case TWENTY:
        add_element(self, by * 20 + ty, bx * 20 + tx);
        break;
    case FLAT:
        add_element(self, x / self->n, x % self->n);
        break;
    case GRID_STRIDE:
        for (int64_t at = x; at < self->m * self->n; at += (int64_t)self->grid.x * self->block.x)
            add_element(self, at / self->n, at % self->n);
        break;
    case THREAD_PER_COLUMN:
        add_element(self, bx, tx);
        break;
    case LACKS_BLOCK_DIM:
        add_element(self, by + ty, x);
        break;
    case SCATTERED:
        add_element(self, 3 * y, 3 * x);
    }
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    Adder *self = (Adder *)runner;
    const UserLaunch *how = &self->subject->launch.how;
    Arguments arguments;
    if (!launch_within_limits(how, THREAD_LIMIT, 0, 0, &cpu_machine()->device, why) ||
        !args_parse(how->args, &arguments, why))
        return false;
    self->operands = operands;
    self->m = (int64_t)argument_value(&arguments.list[3], &self->subject->problem, (Tile){0});
    self->n = (int64_t)argument_value(&arguments.list[4], &self->subject->problem, (Tile){0});
    self->grid = how->grid;
    self->block = how->block;
    for (int64_t block = 0; block < (int64_t)how->grid.x * how->grid.y; block++)
        for (int64_t thread = 0; thread < (int64_t)how->block.x * how->block.y; thread++)
            run_thread(self, block % how->grid.x, block / how->grid.x, thread % how->block.x,
                       thread / how->block.x);
    return true;
}

static Signature signature_of(Style style) {
    const ValueType real = {VALUE_REAL, 4, true, TYPE_F32},
                    integer = {VALUE_INTEGER, 4, true, TYPE_I32};
    const bool has_patches = style == PATCHES || style == UNGUARDED_PATCHES;
    const bool is_flat = style == FLAT || style == GRID_STRIDE || style == THREAD_PER_COLUMN;
    return (Signature){.uses_thread_x = true,
                       .uses_block_x = true,
                       .uses_thread_y = !is_flat && !has_patches,
                       .uses_block_y = !is_flat,
                       .uses_block_dim =
                           !has_patches && style != TWENTY && style != THREAD_PER_COLUMN,
                       .uses_grid_dim = style == GRID_STRIDE,
                       .field_count = 5,
                       .fields = {{0, .is_pointer = true, .points_to_const = true, .scalar = real},
                                  {1, .is_pointer = true, .points_to_const = true, .scalar = real},
                                  {2, .is_pointer = true, .scalar = real},
                                  {3, .scalar = integer, .name = "rows"},
                                  {4, .scalar = integer, .name = "cols"}}};
}

static Case case_of(int64_t m, int64_t n, bool stated) {
    return (Case){
        .problem =
            {.type = TYPE_F32, .out = TYPE_F32, .m = m, .n = n, .k = n, .batch = 1, .alpha = 1},
        .kernel = "adder",
        .is_user_kernel = true,
        .stated.size = stated,
        .cache = CACHE_WARM,
        .seed = 1};
}

static void work(Style style, const Case *request) {
    Reason why;
    Workbench *bench = workbench_for(cpu_machine(), request, &why);
    CHECK(bench);
    Subject subject;
    Adder adder = {{.launch = launch}, style, .subject = &subject};
    subject = (Subject){SUBJECT_KERNEL, &adder.runner, .uses_shared = style == SCATTERED,
                        .signature = signature_of(style)};
    Result *result = &watch()->result;
    const Screening screening = screen(bench, &subject, result);
    if (screening == SCREENING_FAILED)
        diagnose(bench, &subject, NULL, result);
    else if (screening == SCREENING_PASSED)
        result->status = STATUS_OK;
}

// A guard page kills the worker, and the next carries on, as under the supervisor.
static Result judged(Style style, Case request) {
    memset(watch(), 0, sizeof(Watch));
    watch()->result = result_blank();
    for (int status = 1; status;) {
        const pid_t worker = fork();
        if (!worker) {
            signal(SIGSEGV, SIG_DFL);
            work(style, &request);
            _exit(0);
        }
        CHECK(waitpid(worker, &status, 0) == worker);
        CHECK(!status ||
              (WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV && watch()->resumable));
        watch()->last_death = DEATH_CRASH;
        watch()->last_signal = SIGSEGV;
    }
    return watch()->result;
}

static void expect(Style style, const char *options, const char *limits) {
    const Result result = judged(style, case_of(640, 640, false));
    char text[512] = "";
    launch_options(NULL, &(Launch){result.launch, result.tile}, text, sizeof text);
    CHECK_THAT(result.status == STATUS_OK && result.problem.op == OP_ADD && strstr(text, options) &&
                   !strcmp(result.limits, limits),
               "style %d: %s, with limits \"%s\": %s", style, text, result.limits, result.detail);
}

static void test_right_kernels(void) {
    expect(X_IS_ROW, "--args \"A B C M N\" --block 16x16 --grid rows", "");
    expect(PATCHES, "--block 128x1 --tile 64x32 --grid cols", "");
    expect(UNGUARDED_PATCHES, "--block 128x1 --tile 64x32 --grid cols",
           "M a multiple of 64, N of 32");
    expect(TWENTY, "--block 20x20 --grid cols", "");
    expect(FLAT, "--block 256x1 --grid flat", "");
    expect(GRID_STRIDE, "--block 256x1 --grid flat", "");
    const Result result = judged(THREAD_PER_COLUMN, case_of(2048, 2048, false));
    CHECK(result.status == STATUS_OK && result.problem.n == 1024 &&
          !strcmp(result.limits, "sizes up to 1024"));
}

static void test_whose_fault_it_is(void) {
    Result result = judged(LACKS_BLOCK_DIM, case_of(640, 640, false));
    CHECK(result.status == STATUS_WRONG && !strcmp(result.fault, "unwritten"));
    // A size that the user gave is no limit.
    result = judged(UNGUARDED_PATCHES, case_of(100, 64, true));
    CHECK(result.status == STATUS_CRASHED && !strcmp(result.fault, "out-of-bounds") &&
          !*result.limits);
    result = judged(SCATTERED, case_of(640, 640, false));
    CHECK(result.status == STATUS_SKIPPED && !*result.fault &&
          strstr(result.detail, "no launch that was tried fits") == result.detail);
}

// What the user stated is not changed, but they are told what would pass.
static void test_advice(void) {
    Case request = case_of(16, 24, true);
    request.problem.op = OP_ADD;
    request.problem.k = 1;
    request.launch = (UserLaunch){"A B C M N", {8, 8, 1}, GRID_NUMBERS, {3, 2, 1}, 0};
    const Result result = judged(X_IS_ROW, request);
    CHECK(result.status == STATUS_WRONG && dim_equal(result.launch.grid, request.launch.grid));
    CHECK(!strcmp(result.fault, "unwritten|launch"));
    CHECK(strstr(result.detail, "only columns 0-15 of the 16x24 result were written"));
    CHECK(strstr(result.detail, "covers 24x16") && strstr(result.detail, "it needs 2x3") &&
          strstr(result.detail, "right with --grid rows"));
}

int main(void) {
    watch_attach(allocate_shared(sizeof(Watch)));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    test_right_kernels();
    test_whose_fault_it_is();
    test_advice();
}
