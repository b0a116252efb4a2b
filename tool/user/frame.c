#include "tool/user/frame.h"

#include "tool/base/watch.h"
#include "tool/user/function.h"
#include "tool/user/rooms.h"
#include "tool/user/wide_integers.h"

#include <stdlib.h>

long long longest_side(const Problem *problem) {
    return MAX(MAX(problem->m, problem->n), problem->k);
}

static struct GemmbenchMatrix describe(const Problem *problem, Operand operand,
                                       const Signature *signature, int field, char *at) {
    const Matrix matrix = problem_matrix(problem, operand);
    const bool is_wide = is_wide_integer(signature->fields[field].scalar);
    const int bytes = type_bytes(problem_type(problem, operand)) << is_wide;
    return (struct GemmbenchMatrix){.at = at,
                                    .lines = matrix_lines(matrix) * problem->batch,
                                    .line_bytes = matrix_line_length(matrix) * bytes,
                                    .step = matrix.ld * bytes,
                                    .bytes = (long long)problem_bytes(problem, operand) << is_wide,
                                    .first = signature->counts_from_one,
                                    .element_bytes = bytes};
}

static char **row_table(const struct GemmbenchMatrix *matrix, const Problem *problem) {
    // Null rows follow, so that reading too many is a crash and never a stray write.
    char **rows = allocate((matrix->first + matrix->lines + longest_side(problem)) * sizeof *rows);
    for (long long line = 0; line < matrix->lines; line++)
        rows[matrix->first + line] =
            matrix->at + line * matrix->step - matrix->first * matrix->element_bytes;
    return rows;
}

static void frame_matrix(Frame *frame, int index, const Field *field, const Problem *problem) {
    struct GemmbenchMatrix *matrix = &frame->matrices[index];
    unsigned char *place = frame->values[field->parameter] + field->offset;
    if (field->has_row_table) {
        frame->tables[index] = row_table(matrix, problem);
        memcpy(place, &frame->tables[index], sizeof(char **));
    } else if (frame->rooms[index]) {
        frame->roomless[index] = *matrix;
        matrix->at = room_matrix(frame->rooms[index], field);
        if (!field->is_embedded)
            memcpy(place, &matrix->at, sizeof matrix->at);
        room_load(frame->rooms[index], field, &frame->roomless[index]);
    }
}

void frame_open(Frame *frame, const Subject *subject, const Arguments *arguments,
                const Problem *problem, Operands operands) {
    const Signature *signature = &subject->signature;
    for (int slot = 0; slot < FIELD_LIMIT; slot++)
        frame->values[slot] = frame->parameters.values[slot];
    frame->values[SPARE_SLOT] = frame->spare;
    for (int i = 0; i < arguments->count; i++) {
        const Field *field = &signature->fields[i];
        const Word word = arguments->list[i].word;
        if (word <= WORD_C)
            frame->matrices[i] = describe(problem, (Operand)word, signature, i, operands.at[word]);
        if (field->is_embedded ||
            (word <= WORD_C && (size_t)frame->matrices[i].bytes < field->room_bytes))
            frame->rooms[i] = room_create(field, frame->is_checked);
        if (field->is_embedded)
            frame->values[field->parameter] = frame->rooms[i];
    }
    for (int i = 0; i < arguments->count; i++) {
        const Field *field = &signature->fields[i];
        if (!field->is_embedded)
            argument_pack(&arguments->list[i], field, problem, subject->launch.tile, operands,
                          frame->values[field->parameter]);
        if (arguments->list[i].word <= WORD_C)
            frame_matrix(frame, i, field, problem);
    }
}

bool frame_close(Frame *frame, const Signature *signature) {
    bool is_within = true;
    for (int i = 0; i < signature->field_count; i++) {
        if (frame->rooms[i])
            is_within &= room_store(frame->rooms[i], &signature->fields[i], &frame->roomless[i],
                                    frame->is_checked);
        free(frame->rooms[i]);
        free(frame->tables[i]);
    }
    return is_within;
}
