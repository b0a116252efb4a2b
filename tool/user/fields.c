#include "tool/user/fields.h"

#include <limits.h>

// Far deeper than any real type, so that damaged information cannot lead round in a circle.
#define DEPTH_LIMIT 32

Resolved resolve_type(const Dwarf *dwarf, size_t position) {
    Resolved type = {dwarf_at(dwarf, position), 0, "", false};
    for (int depth = 0; type.entry && depth < DEPTH_LIMIT; depth++) {
        const int tag = type.entry->tag;
        // A typedef of adapter.cuh is not how the user wrote it.
        if (!*type.name && !strstr(type.entry->name, "GemmbenchType"))
            type.name = type.entry->name;
        type.is_const |= tag == TAG_CONST;
        if (tag != TAG_TYPEDEF && tag != TAG_CONST && tag != TAG_VOLATILE && tag != TAG_RESTRICT)
            break;
        type.entry = dwarf_at(dwarf, type.entry->type);
    }
    type.tag = type.entry ? type.entry->tag : 0;
    return type;
}

static ValueType integer_of(int bytes, bool is_signed) {
    const Type narrow = is_signed ? TYPE_I8 : TYPE_U8;
    return (ValueType){VALUE_INTEGER, bytes, is_signed,
                       bytes == 4   ? TYPE_I32
                       : bytes == 1 ? narrow
                                    : TYPE_COUNT};
}

static ValueType real_named(const char *name) {
    static const struct {
        const char *name;
        Type type;
    } reals[] = {{"double", TYPE_F64},         {"float", TYPE_F32},
                 {"__half", TYPE_F16},         {"_Float16", TYPE_F16},
                 {"__nv_bfloat16", TYPE_BF16}, {"__nv_fp8_e4m3", TYPE_E4M3}};
    for (int i = 0; i < COUNT_OF(reals); i++)
        if (!strcmp(name, reals[i].name))
            return (ValueType){VALUE_REAL, type_bytes(reals[i].type), true, reals[i].type};
    return (ValueType){.type = TYPE_COUNT};
}

ValueType type_scalar(Resolved type) {
    ValueType scalar = real_named(type.entry ? type.entry->name : "");
    if (!type.entry || scalar.kind == VALUE_REAL)
        return scalar;
    const int encoding = type.entry->encoding;
    if (type.tag == TAG_ENUM ||
        (type.tag == TAG_BASE_TYPE && encoding != ENCODING_FLOAT && encoding != ENCODING_COMPLEX))
        return integer_of(type.entry->bytes,
                          encoding == ENCODING_SIGNED || encoding == ENCODING_SIGNED_CHAR);
    scalar.bytes = type.entry->bytes;
    return scalar;
}

// Moves past "name<", which gcc writes with "std::" before it and nvcc without.
static bool skip_template(const char **at, const char *name) {
    const char *start = *at + (strncmp(*at, "std::", strlen("std::")) ? 0 : strlen("std::"));
    const bool found = !strncmp(start, name, strlen(name)) && start[strlen(name)] == '<';
    *at = found ? start + strlen(name) + 1 : *at;
    return found;
}

// CUDA 12 names a class by its symbol, as in _ZSt6vectorIfSaIfEE, or _ZSt6vectorIS_IfSa... if
// nested.
static int mangled_vector_depth(const char *symbol, char *element, size_t size) {
    static const struct {
        const char *code, *name;
    } elements[] = {{"f", "float"},
                    {"d", "double"},
                    {"i", "int"},
                    {"j", "unsigned int"},
                    {"c", "char"},
                    {"a", "signed char"},
                    {"h", "unsigned char"},
                    {"l", "long int"},
                    {"x", "long long int"},
                    {"m", "long unsigned int"},
                    {"y", "long long unsigned int"},
                    {"6__half", "__half"}};
    const bool nested = !strncmp(symbol, "S_I", strlen("S_I"));
    symbol += nested ? strlen("S_I") : 0;
    text_set(element, size, "?");
    for (int i = 0; i < COUNT_OF(elements); i++)
        if (!strncmp(symbol, elements[i].code, strlen(elements[i].code)))
            text_set(element, size, "%s", elements[i].name);
    return strstr(symbol, "SaI") ? 1 + nested : 0;
}

// Goes by the name, since the members are the library's own affair. Gives 0 for any other type.
static int vector_depth(Resolved type, char *element, size_t size) {
    const char *name = type.entry ? type.entry->name : "";
    if (!strncmp(name, "_ZSt6vectorI", strlen("_ZSt6vectorI")))
        return mangled_vector_depth(name + strlen("_ZSt6vectorI"), element, size);
    if (!skip_template(&name, "vector"))
        return 0;
    const bool nested = skip_template(&name, "vector");
    const int length = (int)strcspn(name, ",");
    text_set(element, size, "%.*s", length, name);
    name += length + strspn(name + length, ", ");
    return skip_template(&name, "allocator") ? 1 + nested : 0;
}

bool type_is_vector(Resolved type) {
    char element[48];
    return vector_depth(type, element, sizeof element);
}

bool type_is_struct(Resolved type) {
    return (type.tag == TAG_STRUCT || type.tag == TAG_CLASS) &&
           type_scalar(type).kind == VALUE_OTHER && !type_is_vector(type);
}

static const Entry *next_member(const Dwarf *dwarf, Resolved type, const Entry *member) {
    while ((member = dwarf_next_child(dwarf, type.entry, member)))
        if ((member->tag == TAG_MEMBER || member->tag == TAG_INHERITANCE) && member->offset >= 0)
            break;
    return member;
}

// NOLINTNEXTLINE(misc-no-recursion): types nest
static ValueType leaf_within(const Dwarf *dwarf, Resolved type, int depth) {
    if (depth < DEPTH_LIMIT && type.tag == TAG_ARRAY)
        return leaf_within(dwarf, resolve_type(dwarf, type.entry->type), depth + 1);
    ValueType leaf = type_scalar(type);
    if (depth == DEPTH_LIMIT || !type_is_struct(type))
        return leaf;
    for (const Entry *first = next_member(dwarf, type, NULL), *member = first; member;
         member = next_member(dwarf, type, member)) {
        const ValueType own = leaf_within(dwarf, resolve_type(dwarf, member->type), depth + 1);
        if (own.kind == VALUE_OTHER ||
            (member != first && (own.type != leaf.type || own.bytes != leaf.bytes)))
            return type_scalar(type);
        leaf = own;
    }
    return leaf;
}

ValueType type_leaf(const Dwarf *dwarf, Resolved type) {
    return leaf_within(dwarf, type, 0);
}

Resolved type_unwrapped(const Dwarf *dwarf, Resolved type) {
    Resolved inner = type;
    for (int depth = 0; depth < DEPTH_LIMIT && type_is_struct(inner); depth++) {
        const Entry *only = next_member(dwarf, inner, NULL);
        if (!only || next_member(dwarf, inner, only))
            break;
        inner = resolve_type(dwarf, only->type);
    }
    inner.is_const |= type.is_const;
    return inner.tag == TAG_ARRAY ? inner : type;
}

void field_point_to(const Dwarf *dwarf, Resolved pointee, Field *field) {
    field->is_pointer = true;
    field->has_row_table = pointee.tag == TAG_POINTER;
    if (field->has_row_table)
        pointee = resolve_type(dwarf, pointee.entry->type);
    field->points_to_const |= pointee.is_const;
    for (int depth = 0; pointee.tag == TAG_ARRAY && depth < DEPTH_LIMIT; depth++) {
        for (const Entry *side = NULL; (side = dwarf_next_child(dwarf, pointee.entry, side));)
            field->row_length = side->length;
        pointee = type_unwrapped(dwarf, resolve_type(dwarf, pointee.entry->type));
        field->points_to_const |= pointee.is_const;
    }
    field->scalar = type_scalar(pointee);
    field->leaf = type_leaf(dwarf, pointee);
    TEXT_SET(field->type_name, "%s%s %s", field->points_to_const ? "const " : "",
             *pointee.name   ? pointee.name
             : pointee.entry ? "?"
                             : "void",
             field->has_row_table ? "**" : "*");
}

static int array_elements(const Dwarf *dwarf, Resolved type) {
    int elements = 1;
    for (int depth = 0; type.tag == TAG_ARRAY && depth < DEPTH_LIMIT; depth++) {
        for (const Entry *side = NULL; (side = dwarf_next_child(dwarf, type.entry, side));)
            elements = (int)MIN((int64_t)elements * side->length, INT_MAX);
        type = type_unwrapped(dwarf, resolve_type(dwarf, type.entry->type));
    }
    return elements;
}

void field_hold_array(const Dwarf *dwarf, Resolved whole, Field *field) {
    field_point_to(dwarf, whole, field);
    field->scalar =
        field->scalar.kind == VALUE_OTHER && !field->row_length ? field->leaf : field->scalar;
    field->elements = whole.tag == TAG_ARRAY ? array_elements(dwarf, whole)
                                             : whole.entry->bytes / field->scalar.bytes;
    // The length of a flat array is not that of a row.
    if (field->row_length == field->elements)
        field->row_length = 0;
}

bool type_embeds_array(const Dwarf *dwarf, Resolved type) {
    for (const Entry *member = NULL;
         type_is_struct(type) && (member = next_member(dwarf, type, member));)
        if (type_unwrapped(dwarf, resolve_type(dwarf, member->type)).tag == TAG_ARRAY)
            return true;
    return false;
}

static void describe_vector(const char *element, Field *field) {
    field->is_pointer = true;
    field->scalar = real_named(element);
    if (!strcmp(element, "int") || !strcmp(element, "unsigned int") || strstr(element, "char"))
        field->scalar = integer_of(strstr(element, "char") ? 1 : 4, *element != 'u');
    if (!strncmp(element, "long", strlen("long")) && !strstr(element, "double"))
        field->scalar = integer_of(sizeof(long), !strstr(element, "unsigned"));
    field->leaf = field->scalar;
    TEXT_SET(field->type_name, field->vector_depth == 1 ? "vector<%s> " : "vector<vector<%s>> ",
             element);
}

bool type_is_empty(const Dwarf *dwarf, Resolved type) {
    return type_is_struct(type) && type.entry->bytes == 1 && !next_member(dwarf, type, NULL);
}

// As in `int shape[2]`.
static bool is_shape(const Dwarf *dwarf, Resolved type, Resolved *side) {
    const Entry *dimension =
        type.tag == TAG_ARRAY ? dwarf_next_child(dwarf, type.entry, NULL) : NULL;
    if (!dimension || dimension->length != 2 || dwarf_next_child(dwarf, type.entry, dimension))
        return false;
    *side = resolve_type(dwarf, type.entry->type);
    return type_scalar(*side).kind == VALUE_INTEGER;
}

// The count of a std::span or valarray is no side of the matrix, so it leaves the fields.
static void hide_count(Resolved type, Field *members, Signature *signature) {
    const char *name = type.entry->name;
    const bool owns = skip_template(&name, "valarray");
    if (!(owns || skip_template(&name, "span")) ||
        signature->fields + signature->field_count != members + 2)
        return;
    const int count_offset = members[members->is_pointer].offset;
    members[0] = members[!members->is_pointer];
    members->has_count = true;
    members->count_offset = count_offset;
    members->owns_memory = owns;
    signature->field_count--;
}

// NOLINTNEXTLINE(misc-no-recursion): structs nest
static void add_within(const Dwarf *dwarf, Resolved type, Field place, int depth,
                       Signature *signature) {
    char element[48];
    if (type_is_struct(type) && depth < DEPTH_LIMIT) {
        const int before = signature->field_count;
        for (const Entry *member = NULL; (member = next_member(dwarf, type, member));) {
            Field inner = {.parameter = place.parameter,
                           .in_struct = true,
                           .offset = place.offset + member->offset,
                           .points_to_const = place.points_to_const};
            TEXT_SET(inner.name, "%s", member->name);
            add_within(dwarf, resolve_type(dwarf, member->type), inner, depth + 1, signature);
        }
        hide_count(type, &signature->fields[before], signature);
        if (signature->field_count > before || place.in_struct)
            return;
    }
    Resolved side;
    if (place.in_struct && depth < DEPTH_LIMIT && is_shape(dwarf, type, &side)) {
        add_within(dwarf, side, place, depth + 1, signature);
        place.offset += side.entry->bytes;
        add_within(dwarf, side, place, depth + 1, signature);
        return;
    }
    if (signature->field_count == FIELD_LIMIT) {
        signature->too_large = true;
        return;
    }
    if (signature->is_host && place.in_struct && type_unwrapped(dwarf, type).tag == TAG_ARRAY) {
        field_hold_array(dwarf, type_unwrapped(dwarf, type), &place);
        place.is_embedded = true;
    } else if (type.tag == TAG_POINTER) {
        field_point_to(dwarf, resolve_type(dwarf, type.entry->type), &place);
    } else if ((place.vector_depth = vector_depth(type, element, sizeof element))) {
        describe_vector(element, &place);
    } else {
        place.points_to_const = false;
        place.scalar = type_scalar(type);
        place.leaf = type_leaf(dwarf, type);
        TEXT_SET(place.type_name, "%s ", *type.name ? type.name : "?");
    }
    signature->fields[signature->field_count++] = place;
}

void fields_add(const Dwarf *dwarf, Resolved type, Field place, Signature *signature) {
    const int bytes = type.entry ? type.entry->bytes : 0;
    Field *field = &signature->fields[signature->field_count];
    bool has_room = false;
    add_within(dwarf, type, place, 0, signature);
    for (; field < signature->fields + signature->field_count; field++) {
        field->room_bytes = field->is_embedded ? bytes : 0;
        has_room |= field->is_embedded;
    }
    signature->too_large |= bytes > PARAMETER_BYTE_LIMIT && !has_room;
}
