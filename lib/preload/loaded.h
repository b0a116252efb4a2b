// The program and libraries that this process has loaded, even those that it keeps to themselves.
#pragma once

#include "lib/base/portable.h"

typedef struct {
    uintptr_t start, end; // of its addresses
    const char *path;     // empty for the program
} Loaded;

// False if the address lies in none, as generated code does.
bool loaded_at(const void *address, Loaded *loaded);
bool loaded_is_named(const Loaded *loaded, const char *prefix);
// A handle for dlsym(), which is never closed. NULL if there is none.
void *loaded_handle(const Loaded *loaded);
// The same, for the first library whose file name starts so.
void *loaded_library(const char *prefix);
