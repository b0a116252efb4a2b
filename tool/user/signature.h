// The kernels of a compiled file and their parameters, as plain data.
#pragma once

#include "lib/base/text.h"
#include "lib/base/type.h"

#define FIELD_LIMIT 24
#define CONSTANT_LIMIT 8
#define PARAMETER_BYTE_LIMIT 256

typedef enum { VALUE_OTHER, VALUE_INTEGER, VALUE_REAL } ValueKind;

typedef struct {
    ValueKind kind;
    int bytes;
    bool is_signed;
    Type type; // TYPE_COUNT if it is none of ours
} ValueType;

// A parameter, or a member of a struct that is passed by value.
typedef struct {
    int parameter;
    bool in_struct;
    int offset; // within the parameter
    bool is_pointer, points_to_const;
    ValueType scalar;   // of a pointer: the element at the end of it
    bool has_row_table; // T **
    int row_length;     // N, of T (*)[N] or T [][N]; otherwise 0
    char name[32], type_name[48];
} Field;

typedef struct {
    char symbol[1024];
    char name[256]; // with its template arguments
    bool too_large; // its parameters exceed the limits above
    bool has_dynamic_shared;
    bool uses_thread_y, uses_block_y; // threadIdx.y, blockIdx.y
    int max_threads;                  // its __launch_bounds__, or 0
    // The whole numbers over 2 that its body names, macros and constants included, largest first.
    // They end at a 0.
    int constants[CONSTANT_LIMIT];
    bool is_host;     // a host function, which takes arguments but no block or grid
    bool knows_sizes; // its matrices are objects that carry their sizes
    int field_count;
    Field fields[FIELD_LIMIT];
    // The members of each struct that a kernel's parameter points to, with offsets in that struct.
    int pointee_count;
    Field pointees[FIELD_LIMIT];
} Signature;

// Counts the kernels in PTX with debug information, or gives -1. The caller frees `signatures`.
int signatures_read(const char *ptx, Signature **signatures);

// Whether `entry` names this kernel: by its symbol, or with or without template arguments.
bool signature_matches(const Signature *signature, const char *entry);

// Appends, for instance, "mm(const float *a, {int rows, float *data})".
void signature_describe(const Signature *signature, char *text, size_t size);

// Appends what separates field `index` from the one before it, with the braces of structs. An
// index of field_count closes the list.
void signature_punctuate(const Signature *signature, int index, const char *separator, char *text,
                         size_t size);
