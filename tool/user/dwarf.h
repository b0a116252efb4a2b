// The debug information in the PTX that `nvcc -G -ptx` writes: the compiler's own account of each
// function's parameters, with typedefs, templates and struct layouts resolved.
#pragma once

#include "lib/base/portable.h"

enum {
    TAG_CLASS = 0x02,
    TAG_ENUM = 0x04,
    TAG_PARAMETER = 0x05,
    TAG_MEMBER = 0x0D,
    TAG_POINTER = 0x0F,
    TAG_STRUCT = 0x13,
    TAG_TYPEDEF = 0x16,
    TAG_INHERITANCE = 0x1C,
    TAG_BASE_TYPE = 0x24,
    TAG_CONST = 0x26,
    TAG_FUNCTION = 0x2E,
    TAG_VOLATILE = 0x35,
    TAG_RESTRICT = 0x37,
};

enum { ENCODING_BOOL = 2, ENCODING_FLOAT = 4, ENCODING_SIGNED = 5, ENCODING_SIGNED_CHAR = 6 };

typedef struct {
    size_t position; // what other entries refer to it by
    int depth, tag;
    const char *name, *symbol; // empty if it has none
    size_t type;               // a position; 0 for void
    int bytes, encoding;
    int offset; // of a member; -1 for a static one
} Entry;

typedef struct {
    uint8_t *section;
    Entry *entries; // in order, children after their parent
    int count;
} Dwarf;

// False if the information is missing or malformed. Either way it is to be freed.
bool dwarf_read(const char *ptx, Dwarf *dwarf);
void dwarf_free(Dwarf *dwarf);

// Each gives NULL where there is none.
const Entry *dwarf_at(const Dwarf *dwarf, size_t position);
const Entry *dwarf_next_child(const Dwarf *dwarf, const Entry *parent, const Entry *previous);
