// Which compiler a user's file needs, and what it may have left out.
#pragma once

#include "tool/base/case.h"
#include "tool/user/outline.h"

typedef enum { LANGUAGE_CUDA, LANGUAGE_CXX, LANGUAGE_C } Language;

bool path_ends_in(const char *path, const char *endings);

// By its ending and its words, since people keep CUDA in .h files and plain loops in .cu files. A
// shared object counts as CUDA. Runs no compiler.
Language language_of(const char *path);

bool speaks_cxx20(const Outline *outline);

// Appends the #include lines that the file's words, or a template of the case's type, call for, if
// `preprocessed` lacks them.
void usual_includes(const Outline *outline, Language language, const Case *request,
                    const char *preprocessed, char *text, size_t size);
// Appends the options that link the libraries which it calls.
void usual_libraries(const Outline *outline, Language language, char *options, size_t size);
