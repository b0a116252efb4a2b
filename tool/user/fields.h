// Turns the types of debug information into the fields of a signature.
#pragma once

#include "tool/user/dwarf.h"
#include "tool/user/signature.h"

// A type with its typedefs and qualifiers looked through.
typedef struct {
    const Entry *entry; // NULL for void
    int tag;
    const char *name; // as it was written
    bool is_const;
} Resolved;

Resolved resolve_type(const Dwarf *dwarf, size_t position);
bool type_is_vector(Resolved type);
// A struct or class that is not a number, as __half is, and not a std::vector.
bool type_is_struct(Resolved type);
bool type_is_empty(const Dwarf *dwarf, Resolved type);
// Whether it is a struct that has an array among its members.
bool type_embeds_array(const Dwarf *dwarf, Resolved type);
ValueType type_scalar(Resolved type);
ValueType type_leaf(const Dwarf *dwarf, Resolved type);

// The array that a struct such as std::array consists of, or else the type as it is.
Resolved type_unwrapped(const Dwarf *dwarf, Resolved type);

// Adds one field at `place`, which gives its parameter and name, or one for each member of a
// struct.
void fields_add(const Dwarf *dwarf, Resolved type, Field place, Signature *signature);
// Makes the field a pointer to this type.
void field_point_to(const Dwarf *dwarf, Resolved pointee, Field *field);
// The same for an array, or a struct of numbers, that is itself a matrix of a fixed size.
void field_hold_array(const Dwarf *dwarf, Resolved whole, Field *field);
