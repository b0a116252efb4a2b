// What a host function's words and name say of its purpose.
#pragma once

#include "tool/base/case.h"
#include "tool/user/outline.h"
#include "tool/user/signature.h"

// Each counts what the function calls, too.
typedef struct {
    bool launches;      // a kernel
    bool uses_gpu;      // in any way
    bool copies;        // its matrices between the host and the GPU
    bool measures_rows; // it may ask a row for its length, as in a[0].size()
} Traits;

Traits traits_of(const Outline *outline, const Definition *function);

Callers callers_of(const Outline *outline, const Definition *function);
// Whether it or what it calls has one of these tokens.
bool reaches_token(const Outline *outline, const Definition *function, const char *choices);
// Notes the numbers that it and what it calls name, directly or as constants of the file.
void note_constants(const Outline *outline, const Definition *function, Signature *signature);

typedef enum {
    PURPOSE_OTHER,   // it sets up, checks or prints, or does some other sum
    PURPOSE_HARNESS, // it does that to the operation, as test_matmul() would
    PURPOSE_UNKNOWN,
    PURPOSE_OPERATION,
} Purpose;

Purpose purpose_of(const Definition *function, Op op);

// Whether one of the words of a name such as "runMy_gemm" starts with one of these.
bool name_has_word(const char *name, const char *starts);

// Appends "<float>" or the like for a template's parameters, or nothing if there is no template.
// False if there is no telling what they should be. A number that `sized` names is a side of a
// matrix.
bool guess_template_arguments(Passage parameters, Passage sized, const Case *request, char *text,
                              size_t size);
// How C++ spells an element of this type.
const char *type_in_source(Type type);
