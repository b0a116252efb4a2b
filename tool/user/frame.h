// The arguments of one call of a user's host function, in the forms that its parameters take.
#pragma once

#include "tool/user/args.h"
#include "tool/user/subject.h"

#define GEMMBENCH_TYPES_ONLY
#include "tool/user/adapter.cuh"

typedef struct {
    bool is_checked; // the result will be looked at
    Parameters parameters;
    _Alignas(16) unsigned char spare[PARAMETER_BYTE_LIMIT];
    unsigned char *values[FIELD_LIMIT + 1];
    // For each field.
    struct GemmbenchMatrix matrices[FIELD_LIMIT], roomless[FIELD_LIMIT];
    char **tables[FIELD_LIMIT];
    unsigned char *rooms[FIELD_LIMIT];
} Frame;

// The most rows or columns that sizes taken in the wrong order could make a function expect.
long long longest_side(const Problem *problem);

// The frame must be zeroed, but for `is_checked`.
void frame_open(Frame *frame, const Subject *subject, const Arguments *arguments,
                const Problem *problem, Operands operands);
// False if the function has written beyond an array of a fixed size.
bool frame_close(Frame *frame, const Signature *signature);
