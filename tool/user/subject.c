#include "tool/user/subject.h"

#include <stdlib.h>

void subject_use_launch(Subject *subject, int index) {
    if (subject->launches)
        subject->launch = subject->launches->list[index];
}

void subject_note_launch(const Subject *subject, Result *result) {
    if (subject->launches) {
        result->launch = subject->launch.how;
        result->tile = subject->launch.tile;
    }
}

void subject_close(Subject *subject) {
    free(subject->launches);
    if (subject->staggered)
        subject->staggered->destroy(subject->staggered);
    if (subject->runner)
        subject->runner->destroy(subject->runner);
}
