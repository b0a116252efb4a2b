#include "tool/check/input_files.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/check/npy.h"

#include <inttypes.h>
#include <stdlib.h>

static bool has_file(const Case *request, Operand operand) {
    return *request->input_paths[operand];
}

typedef struct {
    char text[80];
} Words;

static Words shape_words(int64_t items, int64_t rows, int64_t columns) {
    Words words = {""};
    if (items > 1)
        TEXT_SET(words.text, "%" PRId64 "x", items);
    TEXT_APPEND(words.text, "%" PRId64 "x%" PRId64, rows, columns);
    return words;
}

static Words shape_of(const NpyHeader *header) {
    return shape_words(header->items, header->rows, header->columns);
}

static Words type_of(const NpyHeader *header) {
    Words words;
    npy_describe_type(header, words.text, sizeof words.text);
    return words;
}

static bool match_each_other(const Case *request, const NpyHeader *a, const NpyHeader *b,
                             Reason *why) {
    const char *mismatch = NULL;
    if (request->problem.op == OP_ADD && (a->rows != b->rows || a->columns != b->columns))
        mismatch = "a sum needs matrices of one size";
    else if (request->problem.op == OP_GEMM && a->columns != b->rows)
        mismatch = a->columns == b->columns
                       ? "A must have as many columns as B has rows; is B's transpose meant?"
                       : "A must have as many columns as B has rows";
    else if (a->items > 1 && b->items > 1 && a->items != b->items)
        mismatch = "their batches differ";
    if (mismatch)
        return refuse(why, "%s is %s and %s is %s: %s", request->input_paths[OPERAND_A],
                      shape_of(a).text, request->input_paths[OPERAND_B], shape_of(b).text,
                      mismatch);
    return request->stated.type || (a->kind == b->kind && a->bytes == b->bytes) ||
           refuse(why, "%s holds %s and %s holds %s; give --dtype to convert both",
                  request->input_paths[OPERAND_A], type_of(a).text, request->input_paths[OPERAND_B],
                  type_of(b).text);
}

static bool matches_problem(const Case *request, Operand operand, const NpyHeader *header,
                            Reason *why) {
    const Problem *problem = &request->problem;
    const char *path = request->input_paths[operand];
    const Matrix matrix = problem_matrix(problem, operand);
    const int64_t items = problem->storage[operand].shared ? 1 : problem_items(problem, operand);
    if (header->rows != matrix.rows || header->columns != matrix.columns ||
        (header->items > 1 && header->items != items))
        return refuse(why, "%s is %s, but the options make %c %s", path, shape_of(header).text,
                      "AB"[operand], shape_words(items, matrix.rows, matrix.columns).text);
    return npy_converts_to(header, problem->type) ||
           refuse(why, "%s holds %s, which can be read only with --dtype %s", path,
                  type_of(header).text,
                  header->kind == 'c'  ? "c64 or c128"
                  : header->bytes == 2 ? "bf16"
                                       : "e4m3");
}

static bool settle_type(Case *request, Operand operand, const NpyHeader *header, Reason *why) {
    return request->stated.type || npy_type(header, &request->problem.type) ||
           refuse(why, "%s holds %s, which no kernel takes; give --dtype%s",
                  request->input_paths[operand], type_of(header).text,
                  header->kind != 'V'  ? " to convert it"
                  : header->bytes == 2 ? " bf16 if it is that"
                                       : " e4m3 if it is that");
}

static void settle_shape(Case *request, Operand operand, const NpyHeader *header) {
    Problem *problem = &request->problem;
    const bool multiplies = problem->op == OP_GEMM, is_a = operand == OPERAND_A;
    if (!request->stated.size) {
        *(multiplies && !is_a ? &problem->k : &problem->m) = header->rows;
        *(multiplies && is_a ? &problem->k : &problem->n) = header->columns;
    }
    if (!request->stated.batch && !problem->groups)
        problem->batch = MAX(problem->batch, header->items);
    if (!request->stated.layout)
        *(is_a ? &problem->a_transposed : &problem->b_transposed) =
            header->fortran_order != problem->column_major;
}

bool input_files_settle(Case *request, Reason *why) {
    if (!has_file(request, OPERAND_A) && !has_file(request, OPERAND_B))
        return true;
    NpyHeader headers[2] = {0};
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        if (!has_file(request, operand))
            continue;
        if (!npy_read_header(request->input_paths[operand], &headers[operand], why) ||
            !settle_type(request, operand, &headers[operand], why))
            return false;
        settle_shape(request, operand, &headers[operand]);
    }
    if (has_file(request, OPERAND_A) && has_file(request, OPERAND_B) &&
        !match_each_other(request, &headers[OPERAND_A], &headers[OPERAND_B], why))
        return false;
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        Storage *storage = &request->problem.storage[operand];
        if (has_file(request, operand) &&
            !matches_problem(request, operand, &headers[operand], why))
            return false;
        if (headers[operand].items == 1 && problem_items(&request->problem, operand) > 1 &&
            !storage->stride)
            storage->shared = request->stated.storage = true;
    }
    request->stated.size = request->stated.batch = request->stated.type = request->stated.layout =
        true;
    return true;
}

static void survey(Format format, int64_t count, Given *given) {
    for (int64_t i = 0; i < count; i++) {
        const double size = fabs(element_load(format, given->elements, i));
        given->largest = isfinite(size) ? fmax(given->largest, size) : given->largest;
        given->has_subnormals |= size > 0 && size < power_of_two(format_min_exponent(format));
    }
}

bool input_files_load(const Case *request, Operand operand, Given *given, size_t *bytes,
                      Reason *why) {
    const char *path = request->input_paths[operand];
    const Type type = request->problem.type;
    NpyHeader header;
    if (!npy_read_header(path, &header, why) || !matches_problem(request, operand, &header, why))
        return false;
    const int64_t count = header.items * header.rows * header.columns;
    *bytes = (size_t)count * type_bytes(type);
    *given = (Given){.elements = allocate(*bytes)};
    given->steps = header.fortran_order
                       ? (Position){1, header.items, header.items * header.rows}
                       : (Position){header.rows * header.columns, header.columns, 1};
    if (header.items == 1)
        given->steps.item = 0;
    int64_t out_of_range;
    if (!npy_read_elements(path, &header, type, given->elements, &out_of_range, why)) {
        free(given->elements);
        return false;
    }
    if (out_of_range)
        notice("%" PRId64 " elements of %s are beyond the range of %s, and became %s", out_of_range,
               path, type_name(type),
               type_is_integer(type) ? "its nearest limit (0 for NaN)"
               : type == TYPE_E4M3   ? "NaN"
                                     : "infinite");
    if (type == TYPE_TF32)
        survey(type_info(type)->format, count, given);
    return true;
}
