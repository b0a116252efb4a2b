#include "lib/base/storage.h"

#include <inttypes.h>

bool storage_items_are_apart(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    const int64_t length = matrix_line_length(matrix), lines = matrix_lines(matrix);
    const int64_t items = problem_items(problem, operand);
    if (items == 1 || matrix.stride >= (lines - 1) * matrix.ld + length)
        return true;
    return matrix.stride >= length && items - 1 <= (matrix.ld - length) / matrix.stride;
}

static bool check_operand(const Problem *problem, Operand operand, Reason *why) {
    const Storage storage = problem->storage[operand];
    const char name = "abc"[operand];
    Problem dense = *problem;
    dense.storage[operand] = (Storage){0};
    const Matrix matrix = problem_matrix(&dense, operand);
    if (storage.ld && storage.ld < matrix.ld)
        return refuse(why, "ld%c is %" PRId64 ", but a stored %s of %c has %" PRId64 " elements",
                      name, storage.ld, problem->column_major ? "column" : "row", "ABC"[operand],
                      matrix.ld);
    if (storage.ld > SIDE_LIMIT)
        return refuse(why, "ld%c is %" PRId64 "; the limit is %d", name, storage.ld, SIDE_LIMIT);
    if (storage.stride < 0 || storage.stride > STRIDE_LIMIT)
        return refuse(why, "the stride of %c is %" PRId64 "; it must be from 0 to %" PRId64,
                      "ABC"[operand], storage.stride, STRIDE_LIMIT);
    return true;
}

bool storage_check(const Problem *problem, Reason *why) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        if (!check_operand(problem, operand, why))
            return false;
    const Matrix c = problem_matrix(problem, OPERAND_C);
    return storage_items_are_apart(problem, OPERAND_C) ||
           refuse(why,
                  "with ldc %" PRId64 " and a stride of %" PRId64
                  ", the items of C neither follow each other nor lie side by side",
                  c.ld, c.stride);
}
