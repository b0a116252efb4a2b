// NumPy's .npy files, of versions 1 to 3, that hold a matrix or a batch of them.
#pragma once

#include "lib/base/text.h"
#include "lib/base/type.h"

typedef struct {
    int64_t items, rows, columns; // items is 1 for a 2-D array
    bool fortran_order;           // the first index varies fastest
    char kind;                    // NumPy's letter: f, c, i, u, b, or V for raw bytes
    int bytes;                    // of an element
    bool big_endian;
    int64_t data_start;
} NpyHeader;

// Reads no elements, but refuses a file that is too short to hold them. Reasons name the file.
bool npy_read_header(const char *path, NpyHeader *header, Reason *why);

// The type whose elements the file holds. False if it is none of ours.
bool npy_type(const NpyHeader *header, Type *type);
// As NumPy names it: "float32".
void npy_describe_type(const NpyHeader *header, char *text, size_t size);
// NumPy has no bf16 or e4m3, and saves them as raw bytes. Complex numbers convert only to a
// complex type, and any other kind to any type.
bool npy_converts_to(const NpyHeader *header, Type type);

// All elements in the file's order, each rounded to the nearest of `type`. `out_of_range` counts
// those that the type cannot hold: a real overflows, and an integer stops at its limit.
bool npy_read_elements(const char *path, const NpyHeader *header, Type type, void *elements,
                       int64_t *out_of_range, Reason *why);
