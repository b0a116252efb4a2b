#include "tool/program/placing.h"

// The size of one matrix may have been used for two.
static bool has_anothers_size(const Proposer *proposer, Operand operand) {
    for (Operand other = 0; other < OPERAND_COUNT; other++)
        if (other != operand &&
            proposer->arrays[other].capacity == proposer->arrays[operand].capacity)
            return true;
    return false;
}

// `items` is 1 for a matrix that the batch shares.
static void add_placing(const Proposer *proposer, Operand operand, Matrix matrix, int64_t items,
                        bool is_declared, Placings *placings) {
    const ArrayClues *clues = &proposer->arrays[operand];
    const int64_t lines = matrix_lines(matrix), length = matrix_line_length(matrix);
    const int64_t start = proposer->reading.places[operand].start;
    if (matrix.ld < length || (double)matrix.ld * (double)lines * (double)items > 0x1p44 ||
        (double)matrix.stride * (double)items > 0x1p44 || placings->count == PLACING_LIMIT ||
        (clues->pitch_binds && matrix.ld != clues->pitch))
        return;
    for (int i = 0; i < placings->count; i++)
        if (placings->list[i].ld == matrix.ld && placings->list[i].stride == matrix.stride)
            return;
    const int64_t last_item = start + (items - 1) * matrix.stride;
    const int64_t end = last_item + (lines - 1) * matrix.ld + length;
    const int64_t padded_end = last_item + MAX(lines * matrix.ld, matrix.stride);
    const bool fits = end <= clues->capacity, dense = matrix.ld == length;
    const bool exact =
        sizes_have(&clues->ends, end) || sizes_have(&clues->ends, padded_end) ||
        ((length == clues->width || (length == clues->pitch && clues->pitch_binds)) &&
         lines * items == clues->rows);
    const bool fills_rows =
        dense || length >= MAX(clues->width, clues->pitch ? 0 : clues->row_length);
    // A program may rely on padding that it made. Only the kernel's sizes can claim CUDA's.
    const bool overruns =
        clues->is_padded_by_cuda && length > clues->width && !proposer->reading.is_told;
    double score = TOO_LARGE;
    if (fits && exact)
        score = is_declared && fills_rows && !overruns ? EXACT : CONTRIVED;
    else if (fits)
        score = dense && proposer->sweep && proposer->reading.is_told ? EXACT
                : is_declared                                         ? ROOMY
                                                                      : ROOMY - 0.5;
    else if (is_declared &&
             (exact || (proposer->reading.is_told && end == clues->capacity_in_bytes)))
        score = MEANT;
    else if (!dense)
        return;
    else if (proposer->reading.is_told && has_anothers_size(proposer, operand))
        score = CONTRIVED;
    placings->list[placings->count++] = (Placing){matrix.ld, matrix.stride, score, fits};
    placings->best = fmax(placings->best, score);
}

static void add_strides(const Proposer *proposer, Operand operand, Matrix matrix, int64_t ld,
                        bool is_declared, Placings *placings) {
    const int64_t batch = proposer->reading.problem.batch;
    const SizeSet *declared = &proposer->numbers.leading_dimensions;
    if (ld < matrix_line_length(matrix) || ld > SIDE_LIMIT)
        return;
    matrix.ld = ld;
    const int64_t following = ld * matrix_lines(matrix);
    matrix.stride = batch > 1 ? following : 0;
    add_placing(proposer, operand, matrix, batch, is_declared, placings);
    for (int i = 0; i < declared->count && batch > 1; i++)
        if ((matrix.stride = declared->values[i]) > following)
            add_placing(proposer, operand, matrix, batch, is_declared, placings);
    matrix.stride = 0;
    if (batch > 1 && operand != OPERAND_C)
        add_placing(proposer, operand, matrix, 1, is_declared, placings);
}

Placings placings_for(const Proposer *proposer, Operand operand, bool transposed) {
    const ArrayClues *clues = &proposer->arrays[operand];
    const NumberClues *numbers = &proposer->numbers;
    Matrix matrix = problem_matrix(&proposer->reading.problem, operand);
    matrix.transposed = transposed;
    Placings placings;
    placings.count = 0;
    placings.best = -INFINITY;
    add_strides(proposer, operand, matrix, matrix_line_length(matrix), true, &placings);
    add_strides(proposer, operand, matrix, clues->pitch, true, &placings);
    add_strides(proposer, operand, matrix, clues->row_length, true, &placings);
    for (int i = 0; i < numbers->leading_dimensions.count; i++) {
        const int64_t ld = numbers->leading_dimensions.values[i];
        add_strides(proposer, operand, matrix, ld, true, &placings);
        if (ld % clues->element_bytes == 0)
            add_strides(proposer, operand, matrix, ld / clues->element_bytes, true, &placings);
    }
    const int64_t batch = proposer->reading.problem.batch;
    if (batch > 1 && proposer->has_heads) {
        Matrix side_by_side = matrix;
        side_by_side.stride = matrix_line_length(matrix);
        side_by_side.ld = batch * side_by_side.stride;
        add_placing(proposer, operand, side_by_side, batch, true, &placings);
    }
    if (!proposer->reading.is_told || batch > 1)
        return placings;
    if (clues->capacity % matrix_lines(matrix) == 0)
        add_strides(proposer, operand, matrix, clues->capacity / matrix_lines(matrix), false,
                    &placings);
    add_strides(proposer, operand, matrix, whole_root((double)clues->capacity), false, &placings);
    for (int i = 0; i < numbers->sizes.count; i++)
        add_strides(proposer, operand, matrix, numbers->sizes.values[i], false, &placings);
    return placings;
}
