// The checker must fail each of these faults and pass the honest kernel, on the CPU's machine.
#include "tests/unit/check.h"
#include "tests/unit/product.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/measure/trial.h"

typedef enum {
    HONEST,
    ONE_WRONG,
    ONE_ULP_OFF,
    DROPS_TERM,
    ONE_NAN,
    TF32_INPUTS,
    SKIPS_ONE,
    READS_C,
    WRITES_A,
    IGNORES_ALPHA
} Fault;

typedef struct {
    Runner runner;
    Problem problem;
    Fault fault;
    int64_t dropped_k;
} Faulty;

static float factor(const Faulty *self, Operands operands, Operand operand, int64_t row,
                    int64_t column) {
    const Format format = type_info(self->problem.type)->format;
    Format seen_as = format;
    if (self->fault == TF32_INPUTS)
        seen_as.fraction_bits = 10;
    const int64_t index = matrix_index(problem_matrix(&self->problem, operand), 0, row, column);
    return (float)format_round(seen_as, element_load(format, operands.at[operand], index));
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    (void)why;
    const Faulty *self = (Faulty *)runner;
    const Problem *problem = &self->problem;
    const Format out = type_info(problem->out)->format;
    void *c = operands.at[OPERAND_C];
    const int64_t last = problem->m * problem->n - 1;
    for (int64_t index = 0; index <= last - (self->fault == SKIPS_ONE); index++) {
        float sum = 0;
        for (int64_t k = 0; k < problem->k; k++)
            if (self->fault != DROPS_TERM || index != last || k != self->dropped_k)
                sum += factor(self, operands, OPERAND_A, index / problem->n, k) *
                       factor(self, operands, OPERAND_B, k, index % problem->n);
        sum *= self->fault == IGNORES_ALPHA ? 1 : (float)operands.alpha;
        if (operands.beta != 0 || self->fault == READS_C)
            sum += (float)(operands.beta * element_load(out, c, index));
        element_store(out, c, index, sum);
    }
    const double value = element_load(out, c, last);
    if (self->fault == ONE_WRONG || self->fault == ONE_ULP_OFF || self->fault == ONE_NAN)
        element_store(out, c, last,
                      self->fault == ONE_NAN
                          ? NAN
                          : value + (self->fault == ONE_WRONG ? 1 : format_ulp(out, value)));
    if (self->fault == WRITES_A)
        element_store(type_info(problem->type)->format, operands.at[OPERAND_A], 0, 0.125);
    return true;
}

static Problem problem_of(Type type, int64_t side, int64_t k) {
    return product(type, side, side + 1, k);
}

static Trial judge(Faulty faulty) {
    faulty.runner.launch = launch;
    const Case request = {.problem = faulty.problem, .cache = CACHE_WARM, .seed = 1};
    Reason why;
    Workbench *bench = workbench_for(cpu_machine(), &request, &why);
    CHECK(bench);
    const Trial before = trial_before_timing(bench, &faulty.runner);
    return before.outcome == TRIAL_PASSED
               ? trial_run(bench, &faulty.runner, bench->sets[0], PASS_FINAL, POISON_LOUD)
               : before;
}

static void test_faults_of_one_element(void) {
    const Type types[] = {TYPE_F32, TYPE_TF32, TYPE_F16, TYPE_BF16, TYPE_E4M3};
    const Fault faults[] = {ONE_WRONG, ONE_ULP_OFF, ONE_NAN, SKIPS_ONE};
    for (int t = 0; t < COUNT_OF(types); t++) {
        const Problem problem = problem_of(types[t], 9, 301);
        CHECK(judge((Faulty){.problem = problem}).outcome == TRIAL_PASSED);
        for (int f = 0; f < COUNT_OF(faults); f++) {
            const Trial trial = judge((Faulty){.problem = problem, .fault = faults[f]});
            // An ulp of an f32 is a miss of rounding size.
            if (faults[f] == ONE_ULP_OFF && type_bytes(problem.out) == 4) {
                CHECK(trial.outcome == TRIAL_PASSED);
                continue;
            }
            CHECK_THAT(trial.outcome == TRIAL_WRONG && trial.verdict.wrong == 1 &&
                           trial.verdict.first_wrong == 89,
                       "%s, fault %d", type_name(types[t]), faults[f]);
        }
    }
}

static void test_dropped_term(void) {
    const Problem problem = problem_of(TYPE_BF16, 3, 16384);
    CHECK(judge((Faulty){.problem = problem}).outcome == TRIAL_PASSED);
    const int64_t places[] = {0, 5000, 8192, 16383};
    for (int i = 0; i < COUNT_OF(places); i++) {
        const Trial trial =
            judge((Faulty){.problem = problem, .fault = DROPS_TERM, .dropped_k = places[i]});
        CHECK(trial.outcome == TRIAL_WRONG && trial.pass == PASS_EXACT && trial.verdict.wrong == 1);
    }
}

static void test_tf32_passed_off_as_f32(void) {
    const int64_t depths[] = {1, 64, 4096, 65536};
    for (int i = 0; i < COUNT_OF(depths); i++) {
        const Problem as_f32 = problem_of(TYPE_F32, 3, depths[i]);
        CHECK(judge((Faulty){.problem = as_f32}).outcome == TRIAL_PASSED);
        const Trial trial = judge((Faulty){.problem = as_f32, .fault = TF32_INPUTS});
        CHECK_THAT(trial.outcome == TRIAL_WRONG && trial.pass == PASS_PRECISION, "K = %ld",
                   depths[i]);
        CHECK(judge((Faulty){.problem = problem_of(TYPE_TF32, 3, depths[i]), .fault = TF32_INPUTS})
                  .outcome == TRIAL_PASSED);
    }
}

static void test_scales_and_inputs(void) {
    Problem problem = problem_of(TYPE_F32, 5, 40);
    CHECK(judge((Faulty){.problem = problem, .fault = READS_C}).outcome == TRIAL_WRONG);
    CHECK(judge((Faulty){.problem = problem, .fault = WRITES_A}).inputs_changed == 1);
    problem.alpha = 1.001;
    problem.beta = -0.3;
    CHECK(judge((Faulty){.problem = problem}).outcome == TRIAL_PASSED);
    CHECK(judge((Faulty){.problem = problem, .fault = IGNORES_ALPHA}).outcome == TRIAL_WRONG);
}

// Writes to one index of one operand, after the cpu kernel has done its work.
typedef struct {
    Runner runner;
    Runner *inner;
    Operand operand;
    int64_t index;
} Scribbler;

static bool scribble(Runner *runner, Operands operands, Reason *why) {
    const Scribbler *self = (Scribbler *)runner;
    const bool launched = self->inner->launch(self->inner, operands, why);
    ((float *)operands.at[self->operand])[self->index] += 1; // a NaN stays one
    return launched;
}

static void test_writes_to_gaps(void) {
    Case request = {.problem = problem_of(TYPE_F32, 3, 5), .cache = CACHE_WARM};
    request.problem.batch = 2;
    request.problem.storage[OPERAND_A] = (Storage){.ld = 6, .stride = 20};
    request.problem.storage[OPERAND_B] = (Storage){.ld = 5, .shared = true};
    request.problem.storage[OPERAND_C] = (Storage){.ld = 11, .stride = 5, .offset = 2};
    Reason why;
    Workbench *bench = workbench_for(cpu_machine(), &request, &why);
    Runner *inner = cpu_runner(&request.problem, &(Tile){0}, &why);
    CHECK(bench && trial_before_timing(bench, inner).outcome == TRIAL_PASSED);
    static const struct {
        Operand operand;
        int index;
    } gaps[] = {{OPERAND_A, 5}, {OPERAND_A, 18}, {OPERAND_B, 9}, {OPERAND_C, -2},
                {OPERAND_C, 4}, {OPERAND_C, 9},  {OPERAND_C, 10}};
    for (int i = 0; i < COUNT_OF(gaps); i++) {
        Scribbler scribbler = {{.launch = scribble}, inner, gaps[i].operand, gaps[i].index};
        const Trial trial = trial_before_timing(bench, &scribbler.runner);
        const Verdict *found = &trial.gaps[gaps[i].operand];
        CHECK_THAT(trial.outcome == TRIAL_WRONG && !trial.verdict.wrong && !trial.inputs_changed &&
                       found->wrong == 1 && found->first_wrong == gaps[i].index,
                   "gap %d", i);
    }
    inner->destroy(inner);

    request.problem.storage[OPERAND_A].stride = 6;
    CHECK(!workbench_for(cpu_machine(), &request, &why) && strstr(why.text, "items of A"));
}

static void test_gaps_hold_nan(void) {
    for (Type type = TYPE_F64; type <= TYPE_E4M3; type++) {
        double gap = 0;
        gap_fill(type_info(type)->format, &gap, 0);
        CHECK(isnan(element_load(type_info(type)->format, &gap, 0)));
    }
}

// The answer for the user's own data, kept from the timed calls, fails the final pass.
static void test_kept_answer(Type type) {
    static const char file[] =
        "\x93NUMPY\1\0\x38\0{'descr': '|u1', 'fortran_order': False, 'shape': (2,2)}\1\2\3\5";
    Case request = {.problem = problem_of(type, 2, 2), .cache = CACHE_WARM};
    FILE *stream = tmpfile();
    CHECK(stream && fwrite(file, sizeof file - 1, 1, stream) && !fflush(stream));
    TEXT_SET(request.input_paths[OPERAND_A], "/dev/fd/%d", fileno(stream));
    Reason why;
    Workbench *bench = workbench_for(cpu_machine(), &request, &why);
    CHECK_THAT(bench, "%s", why.text);
    fclose(stream);
    Runner *runner = cpu_runner(&request.problem, &(Tile){0}, &why);
    const Trial before = trial_before_timing(bench, runner);
    CHECK(before.outcome == TRIAL_PASSED && before.pass == PASS_GIVEN);
    const Operands operands = bench->sets[0];
    workbench_fill_sets(bench);
    CHECK(element_load(type_info(type)->format, operands.at[OPERAND_A], 3) == 5);
    CHECK(runner->launch(runner, operands, &why));
    void *kept = workbench_download(bench, operands, OPERAND_C);
    CHECK(trial_run(bench, runner, operands, PASS_FINAL, POISON_LOUD).outcome == TRIAL_PASSED);
    memcpy(operands.at[OPERAND_C], kept, problem_bytes(&request.problem, OPERAND_C));
    CHECK(trial_judge(bench, operands, PASS_FINAL).verdict.wrong == 6);
    free(kept);
    runner->destroy(runner);
}

static Expected within(double value, double slack, double allowance) {
    return (Expected){.value = value, .slack = slack, .allowance = allowance};
}

static void test_infinities(void) {
    const Format f16 = type_info(TYPE_F16)->format;
    CHECK(error_ratio(f16, within(70000, 1, 33), INFINITY) == 0);
    CHECK(error_ratio(f16, within(70000, 1, 33), -INFINITY) > 1);
    CHECK(error_ratio(f16, within(70000, 1, 33), 65504) > 1);
    CHECK(error_ratio(f16, within(65000, 1, 17), INFINITY) > 1);
    CHECK(error_ratio(f16, within(INFINITY, 0, 0), NAN) > 1);
    CHECK(error_ratio(f16, within(NAN, 0, 0), 0) > 1);
    CHECK(error_ratio(f16, within(NAN, 0, 0), NAN) == 0);
}

int main(void) {
    test_faults_of_one_element();
    test_dropped_term();
    test_tf32_passed_off_as_f32();
    test_scales_and_inputs();
    test_writes_to_gaps();
    test_gaps_hold_nan();
    test_kept_answer(TYPE_BF16);
    test_kept_answer(TYPE_U8);
    test_infinities();
    return 0;
}
