// Simulated kernels that round in the ways that real ones do must pass, and coarser ones must fail.
#include "tests/unit/check.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/measure/trial.h"

// All zero is a plain in-order sum, of rounded products.
typedef struct {
    bool backwards;
    Type sum_type;       // if not the usual one
    int lanes;           // partial sums that take the terms in turn
    int truncates_each;  // the sum is cut towards 0 after this many terms, as on tensor cores
    int factor_bits;     // of fraction, that factors are rounded to
    bool rounds_product; // to C's type, before beta C is added
    int ulps_off;        // of the sum, in every element
    int last_term_twice; // 1: the last element repeats a term; -1: it drops it
    bool next_bias;      // each column takes its neighbour's
    bool skips_activation, stores_before_epilogue;
    double tanh_error; // relative, short of where tanh is 1
} Arithmetic;

typedef struct {
    Runner runner;
    Problem problem;
    Arithmetic arithmetic;
} Simulated;

enum { LANE_LIMIT = 32 };

static double factor(const Simulated *self, Operands operands, Operand operand, int64_t row,
                     int64_t column) {
    Format format = type_info(self->problem.type)->format;
    const double value =
        element_load(format, operands.at[operand],
                     matrix_index(problem_matrix(&self->problem, operand), 0, row, column));
    if (!self->arithmetic.factor_bits)
        return value;
    format.fraction_bits = self->arithmetic.factor_bits;
    return format_round(format, value);
}

static double summed(const Simulated *self, Operands operands, Position at, Format format) {
    const Problem *problem = &self->problem;
    const Arithmetic how = self->arithmetic;
    const bool is_last = at.row == problem->m - 1 && at.column == problem->n - 1;
    double sums[LANE_LIMIT] = {0};
    for (int64_t step = 0; step < problem->k; step++) {
        const int64_t k = how.backwards ? problem->k - 1 - step : step;
        double term = factor(self, operands, OPERAND_A, at.row, k) *
                      factor(self, operands, OPERAND_B, k, at.column);
        if (is_last && k == problem->k - 1)
            term *= 1 + how.last_term_twice;
        double *sum = &sums[how.lanes ? step % how.lanes : 0];
        if (!how.truncates_each)
            *sum = format_round(format, *sum + format_round(format, term));
        else if ((step + 1) % how.truncates_each && step + 1 < problem->k)
            *sum += term;
        else
            *sum = trunc((*sum + term) / format_ulp(format, *sum + term)) *
                   format_ulp(format, *sum + term);
    }
    for (int lane = 1; lane < how.lanes; lane++)
        sums[0] = format_round(format, sums[0] + sums[lane]);
    return sums[0] - how.ulps_off * format_ulp(format, sums[0]);
}

static double finished(const Simulated *self, Operands operands, int64_t column, Format sum,
                       double x) {
    const Problem *problem = &self->problem;
    const Arithmetic how = self->arithmetic;
    if (!operands.bias)
        return x;
    if (how.stores_before_epilogue)
        x = format_round(type_info(problem->out)->format, x);
    x = format_round(sum, format_round(sum, x) +
                              element_load(type_info(problem->out)->format, operands.bias,
                                           (column + how.next_bias) % problem->n));
    if (problem->epilogue == EPILOGUE_BIAS || how.skips_activation)
        return x;
    if (problem->epilogue == EPILOGUE_BIAS_RELU)
        return fmax(x, 0);
    const double slope = tanh(sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3))) *
                         (1 - (fabs(x) < 6 ? how.tanh_error : 0));
    return x / 2 * format_round(sum, 1 + format_round(sum, slope));
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    (void)why;
    const Simulated *self = (Simulated *)runner;
    const Problem *problem = &self->problem;
    const Format out = type_info(problem->out)->format,
                 sum = type_info(self->arithmetic.sum_type ? self->arithmetic.sum_type
                                                           : type_info(problem->type)->sum)
                           ->format;
    for (int64_t index = 0; index < problem->m * problem->n; index++) {
        double value =
            format_round(sum, format_round(sum, operands.alpha) *
                                  summed(self, operands, c_position(problem, index), sum));
        if (self->arithmetic.rounds_product)
            value = format_round(out, value);
        if (operands.beta != 0)
            value += format_round(sum, format_round(sum, operands.beta) *
                                           element_load(out, operands.at[OPERAND_C], index));
        element_store(out, operands.at[OPERAND_C], index,
                      format_round(sum, finished(self, operands, index % problem->n, sum, value)));
    }
    return true;
}

static Case case_of(Type type, int64_t side, int64_t k, Pattern init) {
    return (Case){.problem = {.type = type,
                              .out = type_info(type)->out,
                              .m = side,
                              .n = side,
                              .k = k,
                              .batch = 1,
                              .alpha = 1},
                  .init = init,
                  .cache = CACHE_WARM,
                  .seed = 1};
}

static Trial judge(const Case *request, Arithmetic arithmetic, bool final_only) {
    Simulated kernel = {{.launch = launch}, request->problem, arithmetic};
    Reason why;
    Workbench *bench = workbench_for(cpu_machine(), request, &why);
    CHECK(bench);
    const Trial before = final_only ? (Trial){0} : trial_before_timing(bench, &kernel.runner);
    return before.outcome == TRIAL_PASSED
               ? trial_run(bench, &kernel.runner, bench->sets[0], PASS_FINAL, POISON_LOUD)
               : before;
}

static void expect_right(Case request, Arithmetic arithmetic, bool final_only) {
    const Trial trial = judge(&request, arithmetic, final_only);
    CHECK_THAT(trial.outcome == TRIAL_PASSED, "%s, K = %ld, %s: %s",
               type_name(request.problem.type), request.problem.k, pattern_name(request.init),
               trial.why.text);
}

static void test_any_order_is_right(void) {
    const int64_t depths[] = {1, 7, 200};
    for (Pattern init = 0; init < PATTERN_INIT_COUNT; init++)
        for (int i = 0; i < COUNT_OF(depths); i++) {
            expect_right(case_of(TYPE_F32, 8, depths[i], init), (Arithmetic){.backwards = true},
                         false);
            expect_right(case_of(TYPE_F64, 8, depths[i], init), (Arithmetic){.lanes = 32}, false);
            Case tensor = case_of(TYPE_BF16, 8, depths[i], init);
            tensor.problem.out = TYPE_F32;
            expect_right(tensor, (Arithmetic){.truncates_each = 4}, false);
        }
}

static void test_terms_that_plain_sums_need(void) {
    expect_right(case_of(TYPE_F64, 512, 16, PATTERN_WIDE), (Arithmetic){0}, true);
    expect_right(case_of(TYPE_F32, 1, 1500000, PATTERN_POSITIVE), (Arithmetic){0}, true);
    Case truncated = case_of(TYPE_F16, 8, 8192, PATTERN_UNIFORM);
    truncated.problem.out = TYPE_F32;
    expect_right(truncated, (Arithmetic){.truncates_each = 4}, true);
}

static void test_second_rounding(void) {
    const double scales[][2] = {{1, 1}, {-0.7, 1.3}, {40000, -50000}};
    for (int i = 0; i < COUNT_OF(scales); i++)
        for (Type type = TYPE_F16; type <= TYPE_BF16; type++) {
            Case request = case_of(type, 24, 32, PATTERN_UNIFORM);
            request.problem.alpha = scales[i][0];
            request.problem.beta = scales[i][1];
            expect_right(request, (Arithmetic){.rounds_product = true}, false);
            CHECK(judge(&request, (Arithmetic){.factor_bits = 5}, false).outcome == TRIAL_WRONG);
        }
}

static void test_scales_that_overflow(void) {
    for (Type type = TYPE_F64; type <= TYPE_F32; type++) {
        Case request = case_of(type, 24, 32, PATTERN_NORMAL);
        request.problem.alpha = request.problem.beta = type == TYPE_F64 ? 1e308 : 1e38;
        expect_right(request, (Arithmetic){0}, false);
    }
    // With no beta, only a product that overflows may be infinite.
    Case request = case_of(TYPE_F64, 1, 4, PATTERN_UNIFORM);
    request.problem.alpha = 1e308;
    const Inputs inputs = inputs_for(&request.problem, PATTERN_UNIFORM, 1);
    const Expected finite =
        expected_element(&inputs, tolerance_for(&inputs), (Sums){1, 100}, (Addends){0});
    CHECK(error_ratio(inputs.out, finite, 1e308) == 0);
    CHECK(error_ratio(inputs.out, finite, INFINITY) > 1 &&
          error_ratio(inputs.out, finite, NAN) > 1);
}

static void test_exact_pass(void) {
    expect_right(case_of(TYPE_F32, 8, 300, PATTERN_UNIFORM), (Arithmetic){.ulps_off = 2}, false);
    expect_right(case_of(TYPE_F64, 8, 300, PATTERN_UNIFORM), (Arithmetic){.ulps_off = 2}, false);
    // At the largest K the rounding allowance alone would be worth many terms.
    const int64_t depths[] = {1, 129, 300000};
    for (Type type = TYPE_F32; type <= TYPE_E4M3; type++)
        for (int i = 0; i < COUNT_OF(depths); i++)
            for (int twice = -1; twice <= 1; twice += 2) {
                const Case request = case_of(type, 1, depths[i], PATTERN_UNIFORM);
                const Trial trial = judge(&request, (Arithmetic){.last_term_twice = twice}, false);
                CHECK_THAT(trial.outcome == TRIAL_WRONG && trial.pass == PASS_EXACT, "%s, K = %ld",
                           type_name(type), depths[i]);
            }
}

static void test_rms_error(void) {
    // The model is that of a plain sum, not merely a bound on it.
    const Case plain = case_of(TYPE_F32, 24, 1024, PATTERN_UNIFORM);
    const Verdict verdict = judge(&plain, (Arithmetic){0}, true).verdict;
    const double times = sqrt(verdict.squared_error / verdict.plain_squared_error);
    CHECK_THAT(times > 0.85 && times < 1.15, "%g", times);

    // At this K, factors of 16 bits have 6 times that error, and those of 17 bits 3 times. No
    // element is outside its allowance, whatever the data that is timed.
    const Pattern inits[] = {PATTERN_UNIFORM, PATTERN_ONES};
    for (int i = 0; i < COUNT_OF(inits); i++) {
        const Case request = case_of(TYPE_F32, 12, 8192, inits[i]);
        const Trial coarse = judge(&request, (Arithmetic){.factor_bits = 15}, false);
        CHECK_THAT(coarse.outcome == TRIAL_WRONG && coarse.rms_too_large && !coarse.verdict.wrong &&
                       coarse.verdict.worst > 1,
                   "%s", coarse.why.text);
    }
    expect_right(case_of(TYPE_F32, 12, 8192, PATTERN_UNIFORM), (Arithmetic){.factor_bits = 16},
                 true);
}

static void test_declared_narrow_sums(void) {
    const Arithmetic in_f16 = {.sum_type = TYPE_F16};
    Case request = case_of(TYPE_F16, 12, 1024, PATTERN_UNIFORM);
    CHECK(judge(&request, in_f16, false).outcome == TRIAL_WRONG);
    request.problem.narrow_sums = true;
    const Verdict verdict = judge(&request, in_f16, true).verdict;
    const double times = sqrt(verdict.squared_error / verdict.plain_squared_error);
    CHECK_THAT(!verdict.wrong && times > 0.75 && times < 1.25, "%g", times);
    CHECK(judge(&request, (Arithmetic){.sum_type = TYPE_BF16}, false).outcome == TRIAL_WRONG);

    request.problem.m = request.problem.n = 3;
    request.problem.k = 3000;
    for (request.init = 0; request.init < PATTERN_INIT_COUNT; request.init++)
        expect_right(request, in_f16, true);

    // An f32 C could hold larger numbers than the sums can.
    request = case_of(TYPE_F16, 1, 131072, PATTERN_UNIFORM);
    request.problem.narrow_sums = true;
    request.problem.out = TYPE_F32;
    expect_right(request, in_f16, false);
    const Trial dropped =
        judge(&request, (Arithmetic){.sum_type = TYPE_F16, .last_term_twice = -1}, false);
    CHECK(dropped.outcome == TRIAL_WRONG && dropped.pass == PASS_EXACT);
}

static void test_epilogues(void) {
    const Type types[] = {TYPE_F64, TYPE_F32, TYPE_BF16};
    for (int t = 0; t < COUNT_OF(types); t++)
        for (Epilogue epilogue = EPILOGUE_BIAS; epilogue <= EPILOGUE_BIAS_GELU; epilogue++) {
            Case request = case_of(types[t], 12, 20, PATTERN_NONFINITE);
            request.problem.epilogue = epilogue;
            expect_right(request, (Arithmetic){0}, false);
            CHECK(judge(&request, (Arithmetic){.next_bias = true}, false).outcome == TRIAL_WRONG);
            CHECK((judge(&request, (Arithmetic){.skips_activation = true}, false).outcome ==
                   TRIAL_WRONG) == (epilogue != EPILOGUE_BIAS));
            Case unfused = request;
            unfused.problem.beta = 1;
            expect_right(unfused,
                         (Arithmetic){.rounds_product = true, .stores_before_epilogue = true},
                         false);
            // Whether the element's sum is positive or not.
            for (request.seed = 1; request.seed < 9; request.seed++) {
                const Trial dropped = judge(&request, (Arithmetic){.last_term_twice = -1}, false);
                CHECK(dropped.outcome == TRIAL_WRONG && dropped.pass == PASS_EXACT);
            }
        }
    Case gelu = case_of(TYPE_F16, 24, 20, PATTERN_UNIFORM);
    gelu.problem.epilogue = EPILOGUE_BIAS_GELU;
    expect_right(gelu, (Arithmetic){.tanh_error = 0x1p-11}, false);
    CHECK(judge(&gelu, (Arithmetic){.tanh_error = 0x1p-7}, false).outcome == TRIAL_WRONG);
    // What GELU is allowed must not hide narrowed inputs.
    for (Type type = TYPE_F64; type <= TYPE_F32; type++) {
        gelu = case_of(type, 12, 256, PATTERN_UNIFORM);
        gelu.problem.epilogue = EPILOGUE_BIAS_GELU;
        expect_right(gelu, (Arithmetic){.tanh_error = type == TYPE_F64 ? 0x1p-25 : 0x1p-17}, false);
        CHECK(
            judge(&gelu, (Arithmetic){.factor_bits = type == TYPE_F64 ? 40 : 10}, false).outcome ==
            TRIAL_WRONG);
    }
}

int main(void) {
    test_any_order_is_right();
    test_terms_that_plain_sums_need();
    test_second_rounding();
    test_scales_that_overflow();
    test_exact_pass();
    test_rms_error();
    test_declared_narrow_sums();
    test_epilogues();
    return 0;
}
