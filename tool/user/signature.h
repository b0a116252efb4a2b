// The kernels of a compiled file and their parameters, as plain data.
#pragma once

#include "lib/base/epilogue.h"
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
    ValueType scalar; // of a pointer: the element at the end of it
    // What all of that is made of, such as float for a float4; `scalar` again if it is a mixture.
    ValueType leaf;
    bool has_row_table; // T **
    int vector_depth;   // 1 for a std::vector, 2 for a vector of vectors; these count as pointers
    int row_length;     // N, of T (*)[N] or T [][N]; otherwise 0
    int elements;       // of a struct that holds a matrix within itself; otherwise 0
    bool is_embedded;   // such a matrix lies at `offset`, beside its sizes
    size_t room_bytes;  // the function may touch so many, whatever the sizes; see rooms.h
    bool is_unused;     // a parameter that the body never names
    bool handles_remainder; // a size for whose odd end the code provides
    bool has_count; // a std::span or valarray, whose number of elements lies at `count_offset`
    int count_offset;
    bool owns_memory; // a valarray
    char name[32], type_name[48];
} Field;

// What the other functions of its file give a function for C.
typedef enum { CALLERS_NONE, CALLERS_MAY_CLEAR, CALLERS_LEAVE_UNSET } Callers;

typedef struct {
    char symbol[1024];
    char name[256]; // with its template arguments
    bool too_large; // its parameters exceed the limits above
    bool has_dynamic_shared;
    bool uses_thread_y, uses_block_y; // threadIdx.y, blockIdx.y
    bool uses_thread_x, uses_thread_z, uses_block_x, uses_block_z;
    bool uses_block_dim, uses_grid_dim, uses_barrier;
    bool computes_reals; // and does not only move them
    uint64_t variables;  // the variable_bit() of each that it names
    int max_threads;     // its __launch_bounds__, or 0
    // The constants over 2 that a kernel compares with or multiplies an int by, or that a host
    // function names, largest first. They end at a 0.
    int constants[CONSTANT_LIMIT];
    bool is_host;      // a host function, which takes arguments but no block or grid
    bool launches;     // such a function runs kernels
    bool takes_copies; // such a function copies its matrices to the GPU itself
    Callers callers;
    Epilogue epilogue; // that it seems to apply, if it takes a bias
    bool uses_tf32;
    bool may_abort;        // its file calls assert() or abort()
    bool takes_remainders; // by what looks like a modulus
    bool counts_from_one;  // its comments say that its matrices are indexed so
    bool knows_sizes;      // its matrices are objects that carry their sizes
    char comments[4096];   // the file's last ones, up to the function's end
    char heading[1024];    // the comment just above it
    int field_count;
    Field fields[FIELD_LIMIT];
    // The members of each struct that a kernel's parameter points to, with offsets in that struct.
    int pointee_count;
    Field pointees[FIELD_LIMIT];
} Signature;

// A __device__, __constant__ or __managed__ variable.
typedef struct {
    char symbol[256], name[64];
    ValueType scalar; // its elements
} Variable;

// Two variables may have the same one, so it can show only that a kernel does not name a variable.
uint64_t variable_bit(const char *symbol);

int signature_pointers(const Signature *signature);
bool signature_takes_sizes(const Signature *signature);
bool signature_has_row_table(const Signature *signature);
void signature_note_constant(Signature *signature, long value);

// They compile kernels of their own into a user's file.
bool is_thrust_or_cub(const char *symbol);

// Whether `entry` names this kernel: by its symbol, or with or without template arguments.
bool signature_matches(const Signature *signature, const char *entry);

// Appends, for instance, "mm(const float *a, {int rows, float *data})".
void signature_describe(const Signature *signature, char *text, size_t size);

// Appends what separates field `index` from the one before it, with the braces of structs. An
// index of field_count closes the list.
void signature_punctuate(const Signature *signature, int index, const char *separator, char *text,
                         size_t size);
