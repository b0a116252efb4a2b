// The gaps of an operand: what lies between its first element and its last, and is no element.
#pragma once

#include "lib/base/problem.h"

// Whether `index` holds an element of one of `items` matrices, and if so which. They must be apart
// or shared; an element of a shared matrix counts as the first item's.
PORTABLE bool locate_in_items(Matrix matrix, int64_t items, int64_t index, Position *at) {
    const int64_t length = matrix_line_length(matrix), lines = matrix_lines(matrix);
    const bool is_leading = index < 0;
    const bool several = items > 1 && matrix.stride;
    const bool side_by_side = several && matrix.stride < (lines - 1) * matrix.ld + length;
    int64_t item = several && !side_by_side ? index / matrix.stride : 0;
    index -= item * matrix.stride;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no side of a matrix is 0
    const int64_t line = index / matrix.ld;
    index -= line * matrix.ld;
    if (side_by_side) {
        item = index / matrix.stride;
        index -= item * matrix.stride;
    }
    at->item = item;
    at->row = matrix.transposed ? index : line;
    at->column = matrix.transposed ? line : index;
    return !is_leading && item < items && line < lines && index < length;
}

PORTABLE bool locate_element(const Problem *problem, Operand operand, int64_t index, Position *at) {
    return locate_in_items(problem_matrix(problem, operand), problem_items(problem, operand), index,
                           at);
}

// What a gap holds. For a real type it is a signalling NaN, which spoils any sum that reads it, and
// which no arithmetic gives back bit for bit.
PORTABLE uint64_t gap_bits(Format format) {
    const uint64_t all = ~0ULL >> (64 - 8 * format.bytes);
    if (format_is_integer(format))
        return 0xA5A5A5A5 & all;
    if (format.bytes == 1)
        return all; // e4m3 has no other NaN but the positive one
    return (~0ULL << format.fraction_bits | 0x5A5A5A5A5A5A5A5AULL >> (64 - format.fraction_bits)) &
           all;
}

PORTABLE void gap_fill(Format format, void *array, int64_t index) {
    const uint64_t bits = gap_bits(format);
    for (int byte = 0; byte < format.bytes; byte++)
        ((uint8_t *)array)[index * format.bytes + byte] = (uint8_t)(bits >> 8 * byte);
}

PORTABLE bool gap_changed(Format format, const void *array, int64_t index) {
    uint64_t bits = 0;
    for (int byte = 0; byte < format.bytes; byte++)
        bits |= (uint64_t)((const uint8_t *)array)[index * format.bytes + byte] << 8 * byte;
    return bits != gap_bits(format);
}
