#include "tool/user/rooms.h"

#include "tool/base/watch.h"

#define GEMMBENCH_TYPES_ONLY
#include "tool/user/adapter.cuh"

#include <stdlib.h>

// NaN in every real type.
#define SPARE_BYTE 0xFF
// As vector instructions may need.
#define ALIGNMENT 64
#define ROW_LIMIT 8192

// The rows that code which names its arrays' own size may take them to have, or else 0. A
// parameter's type does not keep their number.
static int rows_touched(const Outline *outline, const Definition *function, int row_length) {
    Signature named = {0};
    note_constants(outline, function, &named);
    bool names_size = reaches_token(outline, function, "sizeof");
    int rows = row_length;
    for (int i = 0; i < CONSTANT_LIMIT; i++) {
        names_size |= named.constants[i] && named.constants[i] % row_length == 0;
        rows = named.constants[i] <= ROW_LIMIT ? MAX(rows, named.constants[i]) : rows;
    }
    return names_size ? rows : 0;
}

void rooms_reserve(const Outline *outline, const Definition *function, Signature *signature) {
    for (Field *field = signature->fields; field < signature->fields + signature->field_count;
         field++) {
        size_t elements = field->elements;
        if (!elements && field->row_length && field->row_length <= ROW_LIMIT)
            elements =
                (size_t)rows_touched(outline, function, field->row_length) * field->row_length;
        field->room_bytes = MAX(field->room_bytes, elements * field->scalar.bytes);
    }
}

// A margin of the room's own size follows it.
unsigned char *room_create(const Field *field, bool is_checked) {
    unsigned char *room = aligned_alloc(ALIGNMENT, ROUND_UP(2 * field->room_bytes, ALIGNMENT));
    if (!room)
        machine_failed("out of host memory for a copy of %s", field->name);
    if (is_checked)
        memset(room, SPARE_BYTE, 2 * field->room_bytes);
    return room;
}

char *room_matrix(unsigned char *room, const Field *field) {
    return (char *)room + (field->is_embedded ? field->offset : 0);
}

static void copy_lines(char *to, const char *from, const struct GemmbenchMatrix *matrix) {
    for (long long line = 0; line < matrix->lines; line++)
        memcpy(to + line * matrix->step, from + line * matrix->step, matrix->line_bytes);
}

void room_load(unsigned char *room, const Field *field, const struct GemmbenchMatrix *from) {
    copy_lines(room_matrix(room, field), from->at, from);
}

bool room_store(unsigned char *room, const Field *field, const struct GemmbenchMatrix *to,
                bool is_checked) {
    if (!field->points_to_const)
        copy_lines(to->at, room_matrix(room, field), to);
    const unsigned char *margin = room + field->room_bytes;
    return !is_checked ||
           (*margin == SPARE_BYTE && !memcmp(margin, margin + 1, field->room_bytes - 1));
}
