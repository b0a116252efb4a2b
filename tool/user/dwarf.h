// Debug information: the compiler's own account of each function's parameters, with typedefs,
// templates and struct layouts resolved.
//
// libdw is not used. No user's file can be run without this, so the library could not be optional,
// and GPU machines often lack it and allow no installing. It also reads only ELF, whereas a
// kernel's DWARF is taken from PTX, which spares a run of ptxas. What is read here is only what we
// ask the compilers to write: one unit, of version 4 at most.
#pragma once

#include "lib/base/cache.h"

enum {
    TAG_ARRAY = 0x01,
    TAG_CLASS = 0x02,
    TAG_ENUM = 0x04,
    TAG_PARAMETER = 0x05,
    TAG_MEMBER = 0x0D,
    TAG_POINTER = 0x0F,
    TAG_REFERENCE = 0x10,
    TAG_STRUCT = 0x13,
    TAG_FUNCTION_TYPE = 0x15,
    TAG_TYPEDEF = 0x16,
    TAG_INHERITANCE = 0x1C,
    TAG_SUBRANGE = 0x21,
    TAG_BASE_TYPE = 0x24,
    TAG_CONST = 0x26,
    TAG_FUNCTION = 0x2E,
    TAG_VARIABLE = 0x34,
    TAG_VOLATILE = 0x35,
    TAG_RESTRICT = 0x37,
};

enum { ENCODING_COMPLEX = 3, ENCODING_FLOAT = 4, ENCODING_SIGNED = 5, ENCODING_SIGNED_CHAR = 6 };

typedef struct {
    size_t position; // what other entries refer to it by
    int depth, tag;
    const char *name, *symbol; // empty if it has none
    size_t type;               // a position; 0 for void
    int bytes, encoding;
    int offset; // of a member; -1 for a static one
    int length; // of an array's dimension; 0 unless it is a constant
} Entry;

typedef struct {
    uint8_t *assembled;
    Entry *entries; // in order, children after their parent
    int count;
} Dwarf;

// Both give false if the information is missing or malformed. Either way it is to be freed.
bool dwarf_read_ptx(const char *ptx, Dwarf *dwarf);
// The file must be linked, and must outlast the result.
bool dwarf_read_elf(Blob file, Dwarf *dwarf);
void dwarf_free(Dwarf *dwarf);

// Each gives NULL where there is none.
const Entry *dwarf_at(const Dwarf *dwarf, size_t position);
const Entry *dwarf_find(const Dwarf *dwarf, int tag, const char *symbol);
const Entry *dwarf_next_child(const Dwarf *dwarf, const Entry *parent, const Entry *previous);
