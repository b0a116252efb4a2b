#include "tool/user/subject.h"

#include <stdlib.h>

bool subject_is_inferred(const Subject *subject) {
    return subject->kind == SUBJECT_KERNEL || subject->kind == SUBJECT_FUNCTION;
}

void subject_note_launch(const Subject *subject, Result *result) {
    if (subject->kind == SUBJECT_BUILTIN)
        return;
    result->launch = subject->launch.how;
    result->tile = subject->launch.tile;
    if (subject_is_inferred(subject) && !subject->has_tile_depth &&
        !strcasestr(result->launch.args, "tile_k"))
        result->tile.k = 0;
}

void subject_close(Subject *subject) {
    free(subject->attachment.bytes);
    if (subject->staggered)
        subject->staggered->destroy(subject->staggered);
    if (subject->runner)
        subject->runner->destroy(subject->runner);
}
