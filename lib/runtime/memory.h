// Memory that runs out is an error to return.
#pragma once

#include "lib/base/text.h"

#include <stdlib.h>

static inline bool refuse_for_memory(Reason *why, const char *place, size_t bytes) {
    refuse(why, "out of memory: %zu more bytes were needed on the %s", bytes, place);
    why->cause = CAUSE_OUT_OF_MEMORY;
    return false;
}

// Zeroed, or NULL with the reason.
static inline void *host_allocate(size_t bytes, Reason *why) {
    void *memory = calloc(1, bytes);
    if (!memory)
        refuse_for_memory(why, "host", bytes);
    return memory;
}
