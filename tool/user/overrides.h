// Lets -D and --tune override a value that the user's file gives itself, with no edit of the file.
#pragma once

#include <stdio.h>

// Writes the source with another name in each `#define NAME` and `const ... NAME =` of the macros
// in `defines`, so that all its uses of NAME get the macro. A 0 must follow the source.
void overrides_write(FILE *copy, const char *source, size_t size, const char *defines);
