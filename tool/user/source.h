// A user's file while it is being compiled.
#pragma once

#include "tool/user/builder.h"
#include "tool/user/compile.h"

typedef struct {
    const Case *request;
    Builder builder;
    Blob text; // preprocessed, with nothing of ours after it
    Outline outline;
    Tokens saved; // the file as it was saved
} Source;

// Unless this fails, source_close() must follow.
bool source_open(Source *source, const Case *request, Language language, int arch, Reason *why);
void source_close(Source *source);
// Preprocesses the file and outlines it.
bool source_read(Source *source, Reason *why);

// A name without its template arguments and its namespace.
Token last_word(const char *name);
// Whether the case names one kernel or function.
bool case_names_entry(const Case *request);
// Whether the entry names this definition, with or without its namespace and template arguments.
bool entry_names(const char *entry, const Definition *definition);
// The first kernel, or else host function, that the entry names. NULL if there is none.
const Definition *source_find(const Source *source, const char *entry);
bool source_has_kernel(const Source *source, bool headers_count);
