// What the author's names and comments say of how a kernel is meant to be called. They never say
// whether it is right.
#pragma once

#include "tool/user/args.h"

typedef enum {
    ROLE_UNKNOWN,
    ROLE_MATRIX,
    ROLE_BIAS,
    ROLE_M, // these three are the letters themselves, in the order of their words
    ROLE_N,
    ROLE_K,
    ROLE_ROWS,
    ROLE_COLUMNS,
    ROLE_INNER,
    ROLE_LD,
    ROLE_PITCH,
    ROLE_STRIDE,
    ROLE_BATCH,
    ROLE_TILE,
    ROLE_THREADS,
    ROLE_TRANSPOSE,
    ROLE_ALPHA,
    ROLE_BETA,
} Role;

typedef struct {
    Role role;
    Operand operand; // that the name has in it, or OPERAND_COUNT
    Word documented; // M, N or K, where comments give the shapes of A and B; else WORD_LITERAL
} Meaning;

typedef struct {
    Meaning of[FIELD_LIMIT];
    bool a_transposed, b_transposed; // it may be stored so
    bool row_major, column_major;    // at most one
    bool is_turned;                  // they are said not to be all stored by rows
    bool overwrites;                 // what C held is not meant to count
    bool has_weights;                // which all items of a batch share
    bool adds;                       // its name is that of an addition
} Hints;

Hints hints_read(const Signature *signature);
