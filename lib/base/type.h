// The element types: one row of one table each.
#pragma once

#include "lib/base/element.h"

typedef enum {
    TYPE_F64,
    TYPE_F32,
    TYPE_TF32,
    TYPE_F16,
    TYPE_BF16,
    TYPE_E4M3,
    TYPE_I32,
    TYPE_I8,
    TYPE_U8,
    TYPE_FOLD8, // an output only: one byte folded from a u8 product's sum
    TYPE_C64,   // a pair of f32: the real part, then the imaginary
    TYPE_C128,
    TYPE_COUNT
} Type;

typedef struct {
    const char *name;
    const char *aliases; // separated by spaces
    Format format;       // of each part, if it is complex
    Type sum;            // what sums are kept in
    Type out;            // C's type unless --out says otherwise
    Type other_out;      // the one other type that --out may name; `out` again if there is none
} TypeInfo;

const TypeInfo *type_info(Type type);
const char *type_name(Type type);
int type_bytes(Type type);
bool type_is_integer(Type type);
bool type_is_complex(Type type);
int type_parts(Type type); // 2 if it is complex, and else 1
// The type of a complex number's parts. Any other type is its own.
Type type_part(Type type);
