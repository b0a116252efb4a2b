#include "tool/program/pieces.h"

#include <stdlib.h>

static bool reuses_output(const Surveyor *surveyor, const Part *part) {
    Pipeline pipeline = part_pipeline(surveyor->program, part);
    bool reuses = true;
    for (int i = 0; i < pipeline.links.count; i++) {
        const Link link = LIST_AT(&pipeline.links, Link, i);
        reuses &= link.array != pipeline.output || !link.offset;
    }
    pipeline_free(&pipeline);
    return reuses;
}

// Whether the later launch has a pointer of the earlier one in another place, as a chain has.
static bool passes_a_matrix_on(const Recording *recording, int earlier, int later) {
    const char *own = recording->events[earlier].bytes,
               *same_place = recording->events[later].bytes;
    for (uint64_t pointer = 0, word = 0;
         next_word(&own, &pointer) && next_word(&same_place, &word);)
        if (word != pointer && recording_allocation(recording, earlier, pointer) != NONE &&
            launch_has_word(recording, later, pointer))
            return true;
    return false;
}

// For launches that together give no product.
static bool are_meant_as_one(const Surveyor *surveyor, const Part *whole) {
    const Recording *recording = &surveyor->program->recording;
    const int *launches = whole->launches.items;
    bool downloads_between = false;
    for (int i = launches[0]; i < launches[whole->launches.count - 1]; i++)
        downloads_between |= is_download(recording, i);
    if (whole->conclusion.fit == FIT_NONE ||
        passes_a_matrix_on(recording, launches[0], launches[1]))
        return false;
    // Even in doubt, one of several that go to the same C is not the program's product.
    return reuses_output(surveyor, whole) ? !downloads_between : whole->conclusion.fit == FIT_MEANT;
}

bool are_pieces(const Surveyor *surveyor, const List *family, bool same_pointers) {
    const int *launches = family->items;
    Part alone = part_of(&launches[family->count - 1], 1), whole = part_of(launches, family->count);
    const bool are =
        !(same_pointers && study(surveyor, &alone, true) == FIT_AGREES) &&
        (study(surveyor, &whole, false) == FIT_AGREES || are_meant_as_one(surveyor, &whole));
    free(alone.launches.items);
    free(whole.launches.items);
    return are;
}
