// The checker must fail the faults of complex, grouped and scaled kernels, and pass honest ones.
// The kernel here shares no code with the checker's view of these products.
#include "tests/unit/check.h"
#include "tool/check/groups.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/measure/trial.h"

#include <complex.h>

typedef enum {
    HONEST,
    THREE_PRODUCTS, // the 3M method, which is honest too
    DROPS_CONJUGATE_OF_A,
    DROPS_CONJUGATE_OF_B,
    REAL_ALPHA,
    REAL_BETA,
    NARROW_FACTORS,
    ROW_IN_NEXT_GROUP, // the last row of the first group
    WRITES_GROUP_ENDS,
    // Each of these four is wrong in one element of C, and for block scales in one block of K.
    A_SCALE_OF_NEXT_ROW,
    A_SCALE_OF_NEXT_BLOCK,
    B_SCALE_OF_NEXT_COLUMNS,
    B_SCALE_OF_NEXT_BLOCK,
    SCALES_OF_FIRST_GROUP,
} Fault;

typedef struct {
    Runner runner;
    Problem problem;
    Fault fault;
} Kernel;

static double complex load(const Problem *problem, Operands operands, Operand operand,
                           Position at) {
    const Type type = problem_type(problem, operand);
    const Format format = type_info(type)->format;
    const int64_t index =
        matrix_index(problem_matrix(problem, operand), at.item, at.row, at.column);
    if (!type_is_complex(type))
        return element_load(format, operands.at[operand], index);
    return __builtin_complex(element_load(format, operands.at[operand], 2 * index),
                             element_load(format, operands.at[operand], 2 * index + 1));
}

static double scale(const Kernel *self, Operands operands, Operand operand, Position at,
                    bool spoiled) {
    if (!self->problem.scaling)
        return 1;
    const Fault fault = spoiled ? self->fault : HONEST;
    if (operand == OPERAND_A) {
        at.row += fault == A_SCALE_OF_NEXT_ROW;
        at.column += fault == A_SCALE_OF_NEXT_BLOCK ? SCALE_BLOCK : 0;
    } else {
        const int across = self->problem.scaling == SCALING_BLOCK ? SCALE_BLOCK : 1;
        at.row += fault == B_SCALE_OF_NEXT_BLOCK ? SCALE_BLOCK : 0;
        at.column += fault == B_SCALE_OF_NEXT_COLUMNS ? across : 0;
        at.item = self->fault == SCALES_OF_FIRST_GROUP ? 0 : at.item;
    }
    return operands.scales[operand][problem_scale_index(&self->problem, operand, at)];
}

static void accumulate(Format format, double *sum, double a, double b) {
    *sum = format_round(
        format, *sum + format_round(format, format_round(format, a) * format_round(format, b)));
}

static double complex summed(const Kernel *self, Operands operands, Position at) {
    const Problem *problem = &self->problem;
    const Format format = type_info(type_info(problem->type)->sum)->format;
    Format factor = format;
    factor.fraction_bits -= self->fault == NARROW_FACTORS ? 12 : 0;
    int64_t item_of_b = at.item;
    if (problem->groups)
        while (at.row + (self->fault == ROW_IN_NEXT_GROUP && !item_of_b) >=
               operands.group_ends[item_of_b])
            item_of_b++;
    double real = 0, imaginary = 0, third = 0;
    for (int64_t k = 0; k < problem->k; k++) {
        const Position in_a = {at.item, at.row, k}, in_b = {item_of_b, k, at.column};
        const bool spoiled = !at.row && !at.column &&
                             k < (problem->scaling == SCALING_BLOCK ? SCALE_BLOCK : problem->k);
        const double complex a = load(problem, operands, OPERAND_A, in_a),
                             b = load(problem, operands, OPERAND_B, in_b);
        const double a_real =
            format_round(factor, creal(a)) * scale(self, operands, OPERAND_A, in_a, spoiled);
        const double b_real = creal(b) * scale(self, operands, OPERAND_B, in_b, spoiled);
        const double a_imaginary =
            problem->a_conjugated && self->fault != DROPS_CONJUGATE_OF_A ? -cimag(a) : cimag(a);
        const double b_imaginary =
            problem->b_conjugated && self->fault != DROPS_CONJUGATE_OF_B ? -cimag(b) : cimag(b);
        accumulate(format, &real, a_real, b_real);
        if (self->fault == THREE_PRODUCTS) {
            accumulate(format, &imaginary, a_imaginary, b_imaginary);
            accumulate(format, &third, a_real + a_imaginary, b_real + b_imaginary);
        } else if (type_is_complex(problem->type)) {
            accumulate(format, &real, -a_imaginary, b_imaginary);
            accumulate(format, &imaginary, a_real, b_imaginary);
            accumulate(format, &imaginary, a_imaginary, b_real);
        }
    }
    if (self->fault != THREE_PRODUCTS)
        return __builtin_complex(real, imaginary);
    return __builtin_complex(format_round(format, real - imaginary),
                             format_round(format, format_round(format, third - real) - imaginary));
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    (void)why;
    const Kernel *self = (Kernel *)runner;
    const Problem *problem = &self->problem;
    const Format out = type_info(problem->out)->format;
    const int64_t parts = type_parts(problem->out);
    for (int64_t number = 0; number < problem_elements(problem, OPERAND_C); number++) {
        const Position at = c_position(problem, number);
        double complex value = summed(self, operands, at);
        if (parts == 2)
            value *= __builtin_complex(operands.alpha,
                                       self->fault == REAL_ALPHA ? 0 : operands.alpha_imag);
        if (problem_reads_c(problem))
            value += __builtin_complex(operands.beta,
                                       self->fault == REAL_BETA ? 0 : operands.beta_imag) *
                     load(problem, operands, OPERAND_C, at);
        for (int part = 0; part < parts; part++)
            element_store(out, operands.at[OPERAND_C], number * parts + part,
                          part ? cimag(value) : creal(value));
    }
    if (self->fault == WRITES_GROUP_ENDS)
        *(int32_t *)operands.group_ends = 0;
    return true;
}

static Case case_of(Type type, int64_t m, int64_t n, int64_t k) {
    return (Case){.problem = {.type = type,
                              .out = type_info(type)->out,
                              .m = m,
                              .n = n,
                              .k = k,
                              .batch = 1,
                              .alpha = 1},
                  .cache = CACHE_WARM,
                  .seed = 1};
}

static Trial judge(const Case *request, Fault fault) {
    Kernel kernel = {{.launch = launch}, request->problem, fault};
    Reason why;
    Workbench *bench = workbench_for(cpu_machine(), request, &why);
    CHECK(bench);
    const Trial before = trial_before_timing(bench, &kernel.runner);
    return before.outcome == TRIAL_PASSED
               ? trial_run(bench, &kernel.runner, bench->sets[0], PASS_FINAL, POISON_LOUD)
               : before;
}

static Trial expect_right(const Case *request, Fault method) {
    const Trial trial = judge(request, method);
    CHECK_THAT(trial.outcome == TRIAL_PASSED, "%s, K = %ld, %s, method %d: %s",
               type_name(request->problem.type), request->problem.k, pattern_name(request->init),
               method, trial.why.text);
    return trial;
}

static Trial expect_wrong(const Case *request, Fault fault, Pass pass) {
    const Trial trial = judge(request, fault);
    CHECK_THAT(trial.outcome == TRIAL_WRONG && trial.pass == pass, "%s, fault %d, seed %d",
               type_name(request->problem.type), fault, (int)request->seed);
    return trial;
}

static void test_complex_methods(Type type) {
    const int64_t depths[] = {1, 5, 70};
    for (Pattern init = 0; init < PATTERN_INIT_COUNT; init++)
        for (int i = 0; i < COUNT_OF(depths); i++) {
            Case request = case_of(type, 8, 8, depths[i]);
            request.init = init;
            request.problem.alpha_imag = i == 1 ? -0.7 : 0;
            request.problem.beta_imag = i == 1 ? 1.3 : 0;
            expect_right(&request, HONEST);
            expect_right(&request, THREE_PRODUCTS);
        }
}

static void test_complex_rms_error(void) {
    Case request = case_of(TYPE_C64, 16, 16, 256);
    request.problem.alpha_imag = 3;
    for (Fault method = HONEST; method <= THREE_PRODUCTS; method++) {
        const Verdict verdict = expect_right(&request, method).verdict;
        const double times = sqrt(verdict.squared_error / verdict.plain_squared_error);
        CHECK_THAT(times > 0.8 && times < 1.2, "%g", times);
    }
}

static void test_complex_faults(Type type) {
    Case request = case_of(type, 3, 4, 33);
    Problem *problem = &request.problem;
    problem->batch = 2;
    problem->a_transposed = problem->a_conjugated = problem->b_transposed = problem->b_conjugated =
        true;
    problem->alpha_imag = 1e-3;
    problem->beta_imag = -1e-3;
    expect_right(&request, HONEST);
    for (Fault fault = DROPS_CONJUGATE_OF_A; fault <= REAL_BETA; fault++)
        CHECK(expect_wrong(&request, fault, PASS_EXACT).verdict.wrong <=
              problem_elements(problem, OPERAND_C));
    expect_wrong(&request, NARROW_FACTORS, PASS_PRECISION);
}

static void test_groups(void) {
    Case request = case_of(TYPE_BF16, 9, 5, 200);
    request.problem.groups = 4;
    memcpy(request.group_sizes, (int32_t[]){3, 1, 0, 5}, sizeof(int32_t[4]));
    expect_right(&request, HONEST);
    const Trial trial = expect_wrong(&request, ROW_IN_NEXT_GROUP, PASS_EXACT);
    CHECK_THAT(trial.verdict.wrong <= 5 && strstr(trial.why.text, "C[2][") &&
                   strstr(trial.why.text, "in group 0"),
               "%s", trial.why.text);
    CHECK(judge(&request, WRITES_GROUP_ENDS).inputs_changed == 1);
    // The same problem with other sizes needs other references.
    request.group_sizes[0] = 1;
    request.group_sizes[2] = 2;
    CHECK(strstr(judge(&request, ROW_IN_NEXT_GROUP).why.text, "C[0]["));
}

static void test_dealt_sizes(void) {
    Case request = case_of(TYPE_BF16, 1 << 20, 1, 1);
    request.problem.groups = GROUP_LIMIT;
    int32_t ends[GROUP_LIMIT], others[GROUP_LIMIT];
    groups_settle(&request, ends);
    CHECK(ends[GROUP_LIMIT - 1] == request.problem.m);
    double mean = 0, mean_square = 0;
    for (int group = 0; group < GROUP_LIMIT; group++) {
        const double logarithm = log(ends[group] - (group ? ends[group - 1] : 0));
        mean += logarithm / GROUP_LIMIT;
        mean_square += logarithm * logarithm / GROUP_LIMIT;
    }
    CHECK(fabs(sqrt(mean_square - mean * mean) - 0.5) < 0.05);
    request.seed++;
    groups_settle(&request, others);
    CHECK(memcmp(ends, others, sizeof ends) != 0);
}

static void test_scales(Scaling scaling) {
    const bool blocks = scaling == SCALING_BLOCK;
    Case request = case_of(TYPE_E4M3, 2, blocks ? SCALE_BLOCK + 1 : 2, 2 * SCALE_BLOCK + 1);
    request.problem.scaling = scaling;
    expect_right(&request, HONEST);
    for (Fault fault = A_SCALE_OF_NEXT_ROW; fault <= B_SCALE_OF_NEXT_BLOCK; fault++)
        if (blocks || fault == A_SCALE_OF_NEXT_ROW || fault == B_SCALE_OF_NEXT_COLUMNS) {
            const Trial trial = judge(&request, fault);
            CHECK_THAT(trial.outcome == TRIAL_WRONG && trial.verdict.wrong == 1, "fault %d", fault);
        }
    request.problem.groups = 2;
    request.problem.n = 3;
    request.group_sizes[0] = request.group_sizes[1] = 1;
    expect_right(&request, HONEST);
    expect_wrong(&request, SCALES_OF_FIRST_GROUP, PASS_EXACT);
}

int main(void) {
    for (Type type = TYPE_C64; type <= TYPE_C128; type++) {
        test_complex_methods(type);
        test_complex_faults(type);
    }
    test_complex_rms_error();
    test_groups();
    test_dealt_sizes();
    test_scales(SCALING_ROW);
    test_scales(SCALING_BLOCK);
    return 0;
}
