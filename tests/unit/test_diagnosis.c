// Faulty kernels in plain C go through the real investigation on the CPU machine.
#include "tests/unit/check.h"
#include "tests/unit/product.h"
#include "tool/base/watch.h"
#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/diagnosis.h"
#include "tool/diagnose/screening.h"
#include "tool/machine/cpu/cpu.h"

typedef enum {
    RIGHT,
    // Which terms are summed.
    FIRST_TILES,
    LAST_TILE,
    SKIPS_ONE,
    EVERY_OTHER,
    ONE_TOO_MANY,
    CORNER_SHORT,
    // Where factors come from and results go.
    STORES_TRANSPOSED,
    B_TRANSPOSED,
    B_PITCH,
    C_PITCH,
    B_TIMES_A,
    FIRST_B,
    B_DIAGONAL,
    A_TILE_STUCK,
    // What a sum starts from.
    CARRIES_SUM,
    STARTS_AT_ONE,
    ADDS_INTO_C,
    SCALES_OLD_C,
    // Arithmetic.
    HALF_SUM,
    FLOAT_SUM,
    INTEGER_SUM,
    TF32_INPUTS,
    SIGNED_BYTES,
    EMULATED,
    SHORT_SUM,
    NO_ALPHA,
    NO_BETA,
    PLUS_FOR_TIMES,
    DROPS_SIGNS,
    // The rest.
    WRITES_PADDING,
    IGNORES_LDA,
    SKIPS_DIAGONAL,
    WRITES_PAST_C,
    CLEARS_A,
    FLICKERS,
} Slip;

typedef struct {
    Runner runner;
    Slip slip;
    Problem problem;
    uint64_t calls;
} Faulty;

static bool takes_term(const Faulty *self, Position at, int64_t k) {
    const int64_t depth = self->problem.k;
    switch (self->slip) {
    case FIRST_TILES:
        return k < depth / 16 * 16;
    case LAST_TILE:
        return k >= (depth - 1) / 16 * 16 && k < depth;
    case SKIPS_ONE:
        return k < depth && k != depth / 2;
    case EVERY_OTHER:
        return k < depth && k % 2 == 0;
    case CORNER_SHORT:
        return k < depth - (at.row == 0 && at.column == 0);
    case FLICKERS:
        return k < depth - (scramble(self->calls * 4096 + at.row * 64 + at.column) % 500 == 0);
    default:
        return k < depth + (self->slip == ONE_TOO_MANY);
    }
}

static double factor(const Faulty *self, Operands operands, Operand operand, Position at,
                     int64_t k) {
    const Slip slip = self->slip;
    const bool adds = self->problem.op == OP_ADD, is_b = operand == OPERAND_B;
    Matrix matrix = problem_matrix(&self->problem, operand);
    Format format = type_info(slip == SIGNED_BYTES ? TYPE_I8 : self->problem.type)->format;
    if (!adds && is_b)
        at.row = slip == B_DIAGONAL ? k / 8 * 8 + at.column % 8 : k;
    else if (!adds)
        at.column = slip == A_TILE_STUCK ? k % 8 : k;
    matrix.transposed ^= is_b && slip == B_TRANSPOSED;
    if (is_b && slip == B_TRANSPOSED)
        matrix.ld = matrix_line_length(matrix);
    matrix.ld = is_b && slip == B_PITCH ? self->problem.m : matrix.ld;
    matrix.ld = !is_b && slip == IGNORES_LDA ? matrix_line_length(matrix) : matrix.ld;
    const double value = element_load(
        format, operands.at[slip == B_TIMES_A ? !is_b : is_b],
        matrix_index(matrix, is_b && slip == FIRST_B ? 0 : at.item, at.row, at.column));
    format.fraction_bits = slip == TF32_INPUTS ? 10 : format.fraction_bits;
    return format_round(format, slip == DROPS_SIGNS ? fabs(value) : value);
}

static double summed(const Faulty *self, Operands operands, Position at, double sum) {
    const Slip slip = self->slip;
    const Type kept = slip == HALF_SUM      ? TYPE_F16
                      : slip == FLOAT_SUM   ? TYPE_F32
                      : slip == INTEGER_SUM ? TYPE_I32
                                            : type_info(self->problem.type)->sum;
    for (int64_t k = 0; k <= self->problem.k; k++) {
        if (!takes_term(self, at, k))
            continue;
        const double a = factor(self, operands, OPERAND_A, at, k);
        const double b = factor(self, operands, OPERAND_B, at, k);
        const double product = type_is_integer(self->problem.type)
                                   ? (uint32_t)(int64_t)a * (uint32_t)(int64_t)b
                                   : a * b;
        sum += self->problem.op == OP_ADD || slip == PLUS_FOR_TIMES ? a + b : product;
        sum = slip == SHORT_SUM ? (int16_t)(int64_t)sum
              : isnan(sum)      ? sum
                                : format_round(type_info(kept)->format, sum);
    }
    return sum;
}

static void store(const Faulty *self, Operands operands, Position at, double sum) {
    const Slip slip = self->slip;
    const Format out = type_info(self->problem.out)->format;
    Matrix c = problem_matrix(&self->problem, OPERAND_C);
    if (slip == STORES_TRANSPOSED)
        c = dense_matrix(c.rows, c.columns, !c.transposed);
    c.ld = slip == C_PITCH ? self->problem.k : c.ld;
    const int64_t index = matrix_index(c, at.item, at.row, at.column);
    const double beta = slip == ADDS_INTO_C ? 1 : slip == NO_BETA ? 0 : operands.beta;
    sum *= slip == NO_ALPHA ? 1 : operands.alpha;
    // Whole numbers too come out a little off.
    sum *= slip == EMULATED ? 1 - 0x1p-14 : 1;
    if (beta != 0 || slip == SCALES_OLD_C)
        sum += beta * element_load(out, operands.at[OPERAND_C], index);
    element_store(out, operands.at[OPERAND_C], index, sum);
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    (void)why;
    Faulty *self = (Faulty *)runner;
    const Problem *problem = &self->problem;
    const Slip slip = self->slip;
    const int64_t elements = problem_elements(problem, OPERAND_C);
    double sum = 0;
    self->calls++;
    for (int64_t index = 0; index < elements; index++) {
        const Position at = c_position(problem, index);
        if (slip == SKIPS_DIAGONAL && at.row == at.column)
            continue;
        sum = summed(self, operands, at,
                     slip == CARRIES_SUM && at.column % 4 ? sum : slip == STARTS_AT_ONE);
        store(self, operands, at, sum);
    }
    if (slip == WRITES_PAST_C)
        element_store(type_info(problem->out)->format, operands.at[OPERAND_C], elements + 2, 7);
    if (slip == WRITES_PADDING)
        element_store(type_info(problem->out)->format, operands.at[OPERAND_C],
                      matrix_line_length(problem_matrix(problem, OPERAND_C)), 0);
    if (slip == CLEARS_A)
        element_store(type_info(problem->type)->format, operands.at[OPERAND_A], 3, 0);
    return true;
}

static Problem scaled(double alpha, double beta) {
    Problem problem = product(TYPE_F32, 12, 20, 24);
    problem.alpha = alpha;
    problem.beta = beta;
    return problem;
}

static Result investigated(Slip slip, Problem problem) {
    const Case request = {.problem = problem,
                          .kernel = "faulty",
                          .stated = {.size = true},
                          .cache = CACHE_WARM,
                          .seed = 1,
                          .is_user_kernel = true};
    Reason why;
    Workbench *bench = workbench_for(cpu_machine(), &request, &why);
    CHECK(bench);
    Subject subject = {.kind = SUBJECT_PROGRAM,
                       .problem = problem,
                       .launch = {{.block = {8, 8, 1}, .grid = {3, 3, 1}}, {8, 8, 8}}};
    Faulty faulty = {{.launch = launch}, slip, problem, 0};
    subject.runner = &faulty.runner;
    Result result = result_blank();
    memset(watch(), 0, sizeof(Watch));
    if (screen(bench, &subject, &result) == SCREENING_FAILED) {
        diagnose(bench, &subject, NULL, &result);
        return result;
    }
    const Trial trial = trial_before_timing(bench, subject.runner);
    result.status = STATUS_OK;
    if (trial.outcome != TRIAL_PASSED)
        diagnose(bench, &subject, &trial, &result);
    return result;
}

static bool was_said(const char *words) {
    char text[8000] = "";
    findings_describe(&checkpoint()->findings, text, sizeof text);
    return strstr(text, words);
}

static void expect(Slip slip, Problem problem, const char *fault, const char *words) {
    const Result result = investigated(slip, problem);
    CHECK_THAT(result.status == (slip == RIGHT ? STATUS_OK : STATUS_WRONG) &&
                   !strcmp(result.fault, fault) &&
                   (was_said(words) || strstr(result.detail, words)),
               "slip %d in %s: expected %s and \"%s\", got %s", slip, type_name(problem.type),
               fault, words, result.fault);
}

static void test_in_every_kind_of_type(void) {
    static const Type types[] = {TYPE_F64, TYPE_F32, TYPE_BF16, TYPE_E4M3, TYPE_I32, TYPE_U8};
    for (int i = 0; i < COUNT_OF(types); i++) {
        const Problem oblong = product(types[i], 12, 20, 40),
                      square = product(types[i], 16, 16, 16);
        expect(RIGHT, oblong, "", "");
        expect(FIRST_TILES, oblong, "k-range", "only its first 32 terms");
        expect(LAST_TILE, oblong, "k-range", "only its last 8 terms");
        expect(EVERY_OTHER, oblong, "k-range", "first 1 of every 2");
        expect(ONE_TOO_MANY, oblong, "out-of-bounds|k-range", "past the end of B");
        expect(STORES_TRANSPOSED, oblong, "transposed", "C holds the transpose");
        expect(B_TRANSPOSED, square, "transposed", "--layout nt");
        expect(B_PITCH, oblong, "wrong-index", "rows of B are taken 12 elements apart (M), not 20");
        expect(B_TIMES_A, square, "transposed", "B x A");
        expect(B_DIAGONAL, oblong, "wrong-index", "takes the place of B[21]");
        expect(A_TILE_STUCK, oblong, "wrong-index", "[5] takes the place of A[");
        expect(CARRIES_SUM, oblong, "stale-sum", "1 column to its left");
        expect(STARTS_AT_ONE, oblong, "stale-sum", "all zero");
        expect(ADDS_INTO_C, oblong, "reads-c", "it adds into C");
        expect(SKIPS_DIAGONAL, oblong, "unwritten", "12 of the 240 elements");
        expect(WRITES_PAST_C, oblong, "out-of-bounds", "end of C, the nearest at index 242");
        expect(CLEARS_A, oblong, "writes-input", "A[0][3]");
        expect(FLICKERS, oblong, "race", "from one run to the next");
    }
}

static void test_particular_problems(void) {
    Problem batch = product(TYPE_I8, 8, 12, 10), addition = product(TYPE_F64, 12, 20, 1);
    batch.batch = 3;
    addition.op = OP_ADD;
    expect(FIRST_B, batch, "wrong-index", "matrices B are taken 0 elements apart");
    expect(RIGHT, addition, "", "");
    expect(B_PITCH, addition, "wrong-index", "rows of B");
    expect(C_PITCH, product(TYPE_F32, 12, 20, 16), "wrong-index|unwritten", "rows of C");
    expect(SKIPS_ONE, product(TYPE_BF16, 4, 6, 4096), "k-range", "lacks one of its terms");
    expect(SKIPS_ONE, product(TYPE_F32, 4, 6, 100), "k-range", "lacks the term k = 50");
    expect(CORNER_SHORT, product(TYPE_F32, 4, 6, 2000), "k-range", "C[0][0] is 1999");
    expect(SCALES_OLD_C, scaled(1, 0), "reads-c", "0 times NaN");
    expect(RIGHT, scaled(0.3, 1), "", "");
    Problem single_terms = scaled(1, 1);
    single_terms.k = 18; // so some sums of the last tile are 0, and leave C as it was
    expect(LAST_TILE, single_terms, "k-range", "only its last 2 terms");
    expect(NO_ALPHA, scaled(0.3, 1), "scaling", "alpha is ignored");
    expect(NO_BETA, scaled(1, 0.5), "scaling", "beta is ignored");
    expect(DROPS_SIGNS, scaled(1, 0), "", "no known kind of fault fits");
    expect(PLUS_FOR_TIMES, scaled(1, 0), "", "no known kind of fault fits");
}

static void test_precision(void) {
    expect(HALF_SUM, product(TYPE_F32, 8, 8, 64), "precision", "representable in f16");
    expect(HALF_SUM, product(TYPE_F32, 6, 6, 8192), "precision", "representable in f16");
    expect(FLOAT_SUM, product(TYPE_F64, 8, 8, 64), "precision", "representable in f32");
    expect(INTEGER_SUM, product(TYPE_F32, 8, 8, 64), "precision", "kept in an integer");
    expect(TF32_INPUTS, product(TYPE_F32, 8, 8, 64), "precision", "rounded to tf32");
    expect(EMULATED, product(TYPE_F32, 12, 20, 64), "precision", "about 14 bits");
    expect(EMULATED, product(TYPE_F64, 12, 20, 64), "precision", "about 14 bits");
    expect(SIGNED_BYTES, product(TYPE_U8, 8, 8, 64), "precision", "taken as signed");
    expect(SHORT_SUM, product(TYPE_U8, 8, 8, 64), "precision", "low 16 bits");
}

static void test_storage(void) {
    for (int by_columns = 0; by_columns < 2; by_columns++) {
        Problem padded = product(TYPE_F32, 12, 20, 40);
        padded.column_major = by_columns;
        padded.batch = 2;
        padded.storage[OPERAND_A] = (Storage){.ld = 47, .offset = 3};
        padded.storage[OPERAND_B] = (Storage){.ld = 44, .shared = true};
        padded.storage[OPERAND_C] = (Storage){.ld = 50, .stride = 25};
        expect(RIGHT, padded, "", "");
        expect(FIRST_TILES, padded, "k-range", "only its first 32 terms");
        expect(A_TILE_STUCK, padded, "wrong-index", "[5] takes the place of A[");
        expect(SKIPS_DIAGONAL, padded, "unwritten", "24 of the 480 elements");
        expect(ADDS_INTO_C, padded, "reads-c", "it adds into C");
        expect(WRITES_PADDING, padded, "out-of-bounds", "1 place in the padding of C");
        expect(IGNORES_LDA, padded, "wrong-index|out-of-bounds", "not 47 (lda)");
    }
}

// The example is free of the poison, and of the checker's full-range integers.
static void test_example(void) {
    investigated(FIRST_TILES, product(TYPE_I32, 12, 20, 40));
    const char *numbers = strstr(checkpoint()->findings.example, " is ");
    CHECK(numbers && labs(strtol(numbers + strlen(" is "), NULL, 10)) <= 4L * 40);
}

int main(void) {
    test_storage();
    test_example();
    test_in_every_kind_of_type();
    test_particular_problems();
    test_precision();
}
