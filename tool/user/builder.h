// Makes things of a user's file, side by side, or takes them from the cache.
#pragma once

#include "tool/user/toolchain.h"

#define RECIPE_LIMIT 4
// The scratch file that holds what was last read, as the host's preprocessor gives it.
#define HOST_TEXT "host"

typedef struct {
    const char *options;
    bool links;        // with the file's libraries
    bool is_staggered; // its product is empty if it fails, or could not differ from the plain one
} Recipe;

typedef struct {
    Toolchain toolchain;
    char includes[2048]; // lines of ours that the file needs before it
    char libraries[256];
    bool cannot_race;
    bool has_own_headers;
    uint64_t around; // a hash of our own text around the file, as it was last read; 0: never
    uint64_t hash;   // of all that the products are made from
    char *messages;  // the compiler's, if the last step failed
} Builder;

// Unless this fails, builder_close() must follow.
bool builder_open(Builder *builder, const Case *request, Language language, int arch, Reason *why);
void builder_close(Builder *builder);

// Puts text of ours around the user's, and preprocesses the whole.
bool builder_read(Builder *builder, const char *before, const char *after, Reason *why);
// Of what was last read. A 0 follows each product. Free them even if it fails.
bool builder_make(Builder *builder, const Recipe *recipes, int count, Blob *products, Reason *why);
