#include "tests/shim/product.h"

#include <assert.h>
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

// Unsigned, so that it wraps. The floating-point cases stay far from doing so.
typedef struct {
    uint32_t part[2]; // real and imaginary
} Number;

static uint32_t whole(double value) {
    return (uint32_t)(int64_t)value;
}

static Number real_number(double value) {
    return (Number){{whole(value)}};
}

static Number multiply_add(Number x, Number y, Number sum) {
    return (Number){{sum.part[0] + x.part[0] * y.part[0] - x.part[1] * y.part[1],
                     sum.part[1] + x.part[0] * y.part[1] + x.part[1] * y.part[0]}};
}

static Format format_of(const Problem *problem, Operand operand) {
    return type_info(problem_type(problem, operand))->format;
}

// Any value for an integer type, and else a small one. It depends on where it is stored, so items
// may overlap.
static double input(const Product *product, Operand operand, int64_t index, int part) {
    const Problem *problem = &product->problem;
    uint64_t bits =
        (3 * (index * type_parts(problem->type) + part) + operand + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93 >> 32;
    const Format format = format_of(problem, operand);
    const int gap = product->outlier_gap;
    const Position at =
        gap ? matrix_position(problem_matrix(problem, operand), index) : (Position){0};
    if (gap && operand == OPERAND_A && at.column == 0 && at.row % gap == gap - 1)
        return 0x1p45;
    if (gap && operand == OPERAND_B && at.row == 0)
        return 0;
    return format_round(format, format_is_integer(format) ? (double)bits : (double)(bits % 15) - 7);
}

static double bias_value(int64_t column) {
    return (double)(column % 23 - 11);
}

static float scale_value(int64_t index) {
    return (float)(1 + index % 3);
}

// The groups grow, and every third is empty.
static int32_t group_end(const Problem *problem, int group) {
    const int64_t filled = group + 1 - (group % 3 == 1 && group + 1 < problem->groups);
    return (int32_t)(problem->m * filled * filled / problem->groups / problem->groups);
}

// Where element `number` of the operand is stored.
static int64_t index_of(const Problem *problem, Operand operand, int64_t number) {
    const Matrix matrix = problem_matrix(problem, operand);
    const Position at = matrix_position(matrix, number);
    return matrix_index(matrix, at.item, at.row, at.column);
}

static void fill(const Product *product, Operand operand) {
    const Problem *problem = &product->problem;
    for (int64_t i = 0; i < problem_elements(problem, operand); i++) {
        const int64_t index = index_of(problem, operand, i);
        for (int part = 0; part < type_parts(problem->type); part++)
            element_store(format_of(problem, operand), product->buffers[operand],
                          index * type_parts(problem->type) + part,
                          input(product, operand, index, part));
    }
}

// An operand as the mathematics sees it: item by item and row by row, conjugated and scaled.
static Number *values_of(const Product *product, Operand operand) {
    const Problem *problem = &product->problem;
    const Matrix matrix = problem_matrix(problem, operand);
    const bool conjugated = operand == OPERAND_A ? problem->a_conjugated
                                                 : operand == OPERAND_B && problem->b_conjugated;
    Number *values = calloc(problem_elements(problem, operand), sizeof *values);
    assert(values);
    for (int64_t i = 0; i < problem_elements(problem, operand); i++) {
        const Position at = matrix_position(dense_matrix(matrix.rows, matrix.columns, false), i);
        const double scale = problem_scale_bytes(problem, operand)
                                 ? scale_value(problem_scale_index(problem, operand, at))
                                 : 1;
        for (int part = 0; part < type_parts(problem->type); part++)
            values[i].part[part] = whole(
                (part && conjugated ? -scale : scale) *
                input(product, operand, matrix_index(matrix, at.item, at.row, at.column), part));
    }
    return values;
}

static Number sum_at(const Problem *problem, const Number *a, const Number *b, Position at) {
    const int64_t row = at.item * problem->m + at.row;
    if (problem->op == OP_ADD)
        return multiply_add(a[row * problem->n + at.column], real_number(1),
                            b[row * problem->n + at.column]);
    int64_t item = at.item;
    while (problem->groups && group_end(problem, (int)item) <= at.row)
        item++;
    Number sum = {{0}};
    for (int64_t k = 0; k < problem->k; k++)
        sum = multiply_add(a[row * problem->k + k],
                           b[(item * problem->k + k) * problem->n + at.column], sum);
    return sum;
}

static Number finished(const Problem *problem, Number sum, Number old, int64_t column) {
    const Number alpha = {{whole(problem->alpha), whole(problem->alpha_imag)}};
    const Number beta = {{whole(problem->beta), whole(problem->beta_imag)}};
    sum = multiply_add(
        alpha, sum,
        multiply_add(beta, old, real_number(problem->epilogue ? bias_value(column) : 0)));
    if (problem->epilogue == EPILOGUE_BIAS_RELU && (int32_t)sum.part[0] < 0)
        sum.part[0] = 0;
    if (problem->out == TYPE_FOLD8)
        sum.part[0] += sum.part[0] >> 8;
    return sum;
}

// Wipes the elements as it goes, so that only what lies between them is left to look at.
static bool elements_match(const Product *product, Number *const values[], Reason *why) {
    const Problem *problem = &product->problem;
    const Format format = format_of(problem, OPERAND_C);
    char *c = product->buffers[BUFFER_C];
    for (int64_t i = 0; i < problem_elements(problem, OPERAND_C); i++) {
        const Position at = matrix_position(problem_matrix(problem, OPERAND_C), i);
        const Number number =
            finished(problem, sum_at(problem, values[OPERAND_A], values[OPERAND_B], at),
                     values[OPERAND_C][i], at.column);
        for (int part = 0; part < type_parts(problem->type); part++) {
            const int64_t index =
                index_of(problem, OPERAND_C, i) * type_parts(problem->type) + part;
            const double got = element_load(format, c, index),
                         expected = format_round(format, (int32_t)number.part[part]);
            if (got != expected)
                return refuse(why, "row %lld, column %lld%s is %g, not %g",
                              (long long)(i / problem->n), (long long)at.column,
                              part ? ", imaginary part," : "", got, expected);
            memset(c + index * format.bytes, 0xFF, format.bytes);
        }
    }
    return true;
}

bool product_is_right(const Product *product, Reason *why) {
    Number *values[OPERAND_COUNT];
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        values[operand] = values_of(product, operand);
    const bool match = elements_match(product, values, why);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        free(values[operand]);
    for (size_t i = 0; match && i < problem_bytes(&product->problem, OPERAND_C); i++)
        if (product->buffers[BUFFER_C][i] != (char)0xFF)
            return refuse(why, "byte %zu, between C's elements, was written", i);
    return match;
}

static size_t offset_bytes(const Problem *problem, Buffer buffer) {
    return buffer >= BUFFER_WORKSPACE ? 0
                                      : (size_t)problem->storage[buffer].offset *
                                            type_bytes(problem_type(problem, (Operand)buffer));
}

// It starts as NaNs. The sanitizer guards what lies before it too, in whole words of 8 bytes.
static void *allocate(Product *product, Buffer buffer, size_t bytes) {
    const size_t offset = offset_bytes(&product->problem, buffer);
    char *memory = memalign(256, offset + bytes);
    assert(memory);
    memset(memory, 0xFF, offset + bytes);
    ASAN_POISON_MEMORY_REGION(memory, offset / 8 * 8);
    return product->buffers[buffer] = memory + offset;
}

static void add_scales(Product *product, Operand operand, Buffer buffer) {
    const size_t bytes = problem_scale_bytes(&product->problem, operand);
    float *scales = allocate(product, buffer, bytes);
    for (size_t i = 0; i < bytes / sizeof *scales; i++)
        scales[i] = scale_value((int64_t)i);
}

Product product_create(const Problem *problem, int outlier_gap, size_t workspace_bytes) {
    Product product = {*problem, outlier_gap, {0}};
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        allocate(&product, (Buffer)operand, problem_bytes(problem, operand));
    fill(&product, OPERAND_A);
    fill(&product, OPERAND_B);
    memset(allocate(&product, BUFFER_WORKSPACE, workspace_bytes), 0,
           MIN(workspace_bytes, PLAN_COUNTER_BYTES));
    void *bias = allocate(&product, BUFFER_BIAS, problem->n * type_bytes(problem->out));
    for (int64_t column = 0; problem->epilogue && column < problem->n; column++)
        element_store(format_of(problem, OPERAND_C), bias, column, bias_value(column));
    int32_t *ends = allocate(&product, BUFFER_GROUP_ENDS, problem->groups * sizeof *ends);
    for (int group = 0; group < problem->groups; group++)
        ends[group] = group_end(problem, group);
    add_scales(&product, OPERAND_A, BUFFER_A_SCALES);
    add_scales(&product, OPERAND_B, BUFFER_B_SCALES);
    return product;
}

void product_reset(const Product *product) {
    memset(product->buffers[BUFFER_C], 0xFF, problem_bytes(&product->problem, OPERAND_C));
    if (problem_reads_c(&product->problem))
        fill(product, OPERAND_C);
}

void product_destroy(Product *product) {
    for (Buffer buffer = 0; buffer < BUFFER_COUNT; buffer++)
        free(product->buffers[buffer] - offset_bytes(&product->problem, buffer));
}
