#include "tool/cli/cublas_log.h"

#include "tool/cli/record.h"
#include "tool/cli/values.h"

#include <inttypes.h>
#include <stdlib.h>

// No kernel asks more of an address.
#define FULL_ALIGNMENT 16

typedef struct {
    Span type, order;
    int64_t rows, columns, ld, batch, stride;
    uint64_t address;
    bool has_pointers; // the address is that of an array, with a pointer for each item
} Descriptor;

// What follows the key: all between brackets, or else up to a space. Empty if there is no such key.
static Span field(Span text, const char *key) {
    const char *start = memmem(text.start, span_size(text), key, strlen(key));
    if (!start)
        return (Span){text.end, text.end};
    start += strlen(key);
    return (Span){start, start + strcspn(start, start[-1] == '[' ? "]" : " ]")};
}

static int64_t whole_field(Span text, const char *key, int64_t otherwise) {
    const Span value = field(text, key);
    return span_size(value) ? strtoll(value.start, NULL, 10) : otherwise;
}

static Descriptor read_descriptor(Span line, const char *pointer_key, const char *key) {
    const Span text = field(line, key);
    return (Descriptor){.type = field(text, "type="),
                        .order = field(text, "order="),
                        .rows = whole_field(text, "rows=", 0),
                        .columns = whole_field(text, "cols=", 0),
                        .ld = whole_field(text, " ld=", 0),
                        .batch = whole_field(text, "batchCount=", 1),
                        .stride = whole_field(text, "stridedBatchOffset=", 0),
                        .address = strtoull(field(line, pointer_key).start, NULL, 16),
                        .has_pointers = span_is(field(text, "batchMode="), "POINTER_ARRAY")};
}

// TYPE_COUNT if it is none of ours.
static Type type_named(Span name) {
    static const char *const names[TYPE_COUNT] = {
        [TYPE_F64] = "R_64F",      [TYPE_F32] = "R_32F", [TYPE_F16] = "R_16F",
        [TYPE_BF16] = "R_16BF",    [TYPE_I32] = "R_32I", [TYPE_I8] = "R_8I",
        [TYPE_E4M3] = "R_8F_E4M3", [TYPE_U8] = "R_8U",   [TYPE_C64] = "C_32F",
        [TYPE_C128] = "C_64F"};
    Type type = 0;
    while (type < TYPE_COUNT && !(names[type] && span_is(name, names[type])))
        type++;
    return type;
}

static bool is_row_major(const Descriptor *matrix) {
    return span_is(matrix->order, "ORDER_ROW");
}

static bool is_transposed(Span compute, const char *key) {
    const Span operation = field(compute, key);
    return span_size(operation) && !span_is(operation, "OP_N");
}

static void set_shape(Problem *problem, const Descriptor matrices[OPERAND_COUNT], Span compute) {
    const Descriptor *a = &matrices[OPERAND_A], *b = &matrices[OPERAND_B],
                     *c = &matrices[OPERAND_C];
    const bool turns_a = is_transposed(compute, "transa=");
    problem->m = c->rows;
    problem->n = c->columns;
    problem->k = turns_a ? a->rows : a->columns;
    problem->batch = c->batch;
    problem->column_major = !is_row_major(c);
    problem->a_transposed = turns_a != (is_row_major(a) != is_row_major(c));
    problem->b_transposed =
        is_transposed(compute, "transb=") != (is_row_major(b) != is_row_major(c));
    // A conjugate transpose of real numbers is a transpose.
    const bool is_complex = type_is_complex(problem->type);
    problem->a_conjugated = is_complex && span_is(field(compute, "transa="), "OP_C");
    problem->b_conjugated = is_complex && span_is(field(compute, "transb="), "OP_C");
}

// Only what differs from a dense and aligned operand, so that equal products look equal.
static void set_storage(Problem *problem, Operand operand, const Descriptor *logged) {
    Storage *storage = &problem->storage[operand];
    if (logged->ld != problem_matrix(problem, operand).ld)
        storage->ld = logged->ld;
    if (logged->has_pointers)
        return;
    const int64_t stride = logged->batch > 1 ? logged->stride : 0;
    if (problem->batch > 1 && stride != problem_matrix(problem, operand).stride) {
        storage->stride = stride;
        storage->shared = !stride;
    }
    const uint64_t alignment = logged->address & -logged->address;
    if (alignment < FULL_ALIGNMENT)
        storage->offset = (int)alignment / type_bytes(problem_type(problem, operand));
}

static void leave_out(Product *product, const char *lead, Span what) {
    TEXT_APPEND(product->left_out, "%s%s%.*s", *product->left_out ? " and " : "", lead,
                (int)span_size(what), what.start);
}

// cuBLASLt's bias has an element for each row in either order, and so is ours only by columns.
static void read_epilogue(Product *product, Span name) {
    static const char *const names[] = {[EPILOGUE_BIAS] = "EPILOGUE_BIAS",
                                        [EPILOGUE_BIAS_RELU] = "EPILOGUE_RELU_BIAS",
                                        [EPILOGUE_BIAS_GELU] = "EPILOGUE_GELU_BIAS"};
    Problem *problem = &product->problem;
    for (Epilogue epilogue = EPILOGUE_BIAS; epilogue < COUNT_OF(names); epilogue++)
        if (span_is(name, names[epilogue]) && problem->column_major &&
            !type_is_integer(problem->type) && !type_is_complex(problem->type))
            problem->epilogue = epilogue;
    if (!problem->epilogue && span_size(name) && !span_is(name, "EPILOGUE_DEFAULT"))
        leave_out(product, "", name);
}

// cuBLASLt's A is our B, since a scaled product is stated by rows.
static Scaling read_scaling(const Problem *problem, Span compute) {
    const Span of_a = field(compute, "aScaleMode="), of_b = field(compute, "bScaleMode=");
    if (problem->type != TYPE_E4M3 || !problem->column_major || problem->batch > 1)
        return SCALING_NONE;
    return span_is(of_a, "OUTER_VEC_32F") && span_is(of_b, "OUTER_VEC_32F") ? SCALING_ROW
           : span_is(of_a, "BLK128x128_32F") && span_is(of_b, "VEC128_32F") ? SCALING_BLOCK
                                                                            : SCALING_NONE;
}

static void read_compute(Product *product, Span compute) {
    const Span mode = field(compute, "computeType=");
    read_epilogue(product, field(compute, "epilogue="));
    product->problem.scaling = read_scaling(&product->problem, compute);
    if (product->problem.scaling)
        product->problem = problem_in_row_major(&product->problem);
    else if (span_size(field(compute, "ScalePointer=")))
        leave_out(product, "scaling", (Span){"", ""});
    if (span_is(mode, "COMPUTE_32F_FAST_TF32") && product->problem.type == TYPE_F32)
        product->problem.type = TYPE_TF32;
    else if (span_is(mode, "COMPUTE_16F") && product->problem.type == TYPE_F16)
        product->problem.narrow_sums = true;
    else if (span_size(mode) && !span_is(mode, "COMPUTE_32F") && !span_is(mode, "COMPUTE_64F") &&
             !span_is(mode, "COMPUTE_32I"))
        leave_out(product, "the mode ", mode);
}

// The log has a question mark for most values but 0. Any of them costs the reading of C.
static double read_beta(Span text) {
    char *end;
    const double beta = strtod(text.start, &end);
    return end != text.start && isfinite(beta) ? beta : 1;
}

// NULL if there is none.
static const char *find_obstacle(const Problem *problem, const Descriptor matrices[OPERAND_COUNT]) {
    if (problem->type == TYPE_COUNT || problem->out == TYPE_COUNT ||
        type_named(matrices[OPERAND_B].type) != problem->type)
        return "no kernel takes these types";
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Descriptor *matrix = &matrices[operand];
        if (span_size(matrix->order) && !is_row_major(matrix) &&
            !span_is(matrix->order, "ORDER_COL"))
            return "a matrix is stored in tiles";
        if (MIN(MIN(matrix->rows, matrix->columns), MIN(matrix->ld, matrix->batch)) < 1)
            return "it is empty";
        if (MAX(MAX(matrix->rows, matrix->columns), MAX(matrix->ld, matrix->batch)) > SIDE_LIMIT)
            return "it is too large";
    }
    return NULL;
}

bool log_has_written(const char *line) {
    return strstr(line, "][cublasLt][");
}

bool log_read_product(const char *line, Product *product) {
    // The higher levels log each call again, as [Api].
    const char *start = strstr(line, "][Trace][cublasLt");
    if (!start || !(start = strstr(start, "Matmul]")))
        return false;
    const Span text = {start, start + strlen(start)}, compute = field(text, "computeDesc=[");
    const Span beta = field(text, " beta=");
    *product = (Product){.stated = {.type = true, .layout = true, .batch = true}, .calls = 1};
    if (beta.end == text.end) {
        TEXT_SET(product->refusal, "a line of the log that was cut short");
        return true;
    }
    const Descriptor matrices[] = {read_descriptor(text, " A=", "Adesc=["),
                                   read_descriptor(text, " B=", "Bdesc=["),
                                   read_descriptor(text, " D=", "Ddesc=[")};
    Problem *problem = &product->problem;
    *problem = (Problem){.type = type_named(matrices[OPERAND_A].type),
                         .out = type_named(matrices[OPERAND_C].type),
                         .alpha = 1,
                         .beta = read_beta(beta)};
    set_shape(problem, matrices, compute);
    const char *obstacle = find_obstacle(problem, matrices);
    if (obstacle) {
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            TEXT_APPEND(product->refusal, "%.*s%s", (int)span_size(matrices[operand].type),
                        matrices[operand].type.start,
                        (const char *[]){" by ", " to ", " "}[operand]);
        TEXT_APPEND(product->refusal, "%" PRId64 "x%" PRId64 "x%" PRId64 ": %s", problem->m,
                    problem->n, problem->k, obstacle);
        *problem = (Problem){0};
        return true;
    }
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        set_storage(problem, operand, &matrices[operand]);
    read_compute(product, compute);
    if (matrices[OPERAND_C].has_pointers)
        leave_out(product, "a pointer for each item", (Span){"", ""});
    return true;
}
