// Text of any length, written with stdio.
#pragma once

#include "lib/base/cache.h"
#include "tool/base/watch.h"

#include <stdio.h>

// After fclose(), `text` holds all that was written and a terminator.
static inline FILE *draft_open(Blob *text) {
    FILE *stream = open_memstream(&text->bytes, &text->size);
    if (!stream)
        machine_failed("out of host memory");
    return stream;
}
