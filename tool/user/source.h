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

// Whether the case names one kernel or function.
bool case_names_entry(const Case *request);
// Whether the entry names this definition, with or without its namespace and template arguments.
bool entry_names(const char *entry, const Definition *definition);
// The first kernel, or else host function, that the entry names. NULL if there is none.
const Definition *source_find(const Source *source, const char *entry);
bool source_has_kernel(const Source *source, bool headers_count);

// Fills in the comments that lead up to the signature's function and lie within it, and whether it
// asks for tf32.
void source_note_intent(const Source *source, Signature *signature);
// The comments alone, from a file's text and its tokens.
void note_comments(const char *start, Tokens saved, Signature *signature);
