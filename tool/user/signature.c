#include "tool/user/signature.h"

#include "tool/base/watch.h"
#include "tool/user/dwarf.h"

#include <stdlib.h>

// A type with its typedefs and qualifiers looked through.
typedef struct {
    const Entry *entry; // NULL for void
    const char *name;   // as it was written
    bool is_const;
} Resolved;

static Resolved resolve(const Dwarf *dwarf, size_t position) {
    Resolved type = {dwarf_at(dwarf, position), "", false};
    for (; type.entry; type.entry = dwarf_at(dwarf, type.entry->type)) {
        const int tag = type.entry->tag;
        type.name = *type.name ? type.name : type.entry->name;
        type.is_const |= tag == TAG_CONST;
        if (tag != TAG_TYPEDEF && tag != TAG_CONST && tag != TAG_VOLATILE && tag != TAG_RESTRICT)
            break;
    }
    return type;
}

static ValueType scalar_of(const Entry *type) {
    static const struct {
        const char *name;
        Type type;
    } reals[] = {{"double", TYPE_F64},
                 {"float", TYPE_F32},
                 {"__half", TYPE_F16},
                 {"__nv_bfloat16", TYPE_BF16},
                 {"__nv_fp8_e4m3", TYPE_E4M3}};
    if (!type)
        return (ValueType){.type = TYPE_COUNT};
    for (int i = 0; i < COUNT_OF(reals); i++)
        if (!strcmp(type->name, reals[i].name))
            return (ValueType){VALUE_REAL, type->bytes, true, reals[i].type};
    ValueType scalar = {VALUE_OTHER, type->bytes, false, TYPE_COUNT};
    if (type->tag == TAG_ENUM || (type->tag == TAG_BASE_TYPE && type->encoding != ENCODING_FLOAT)) {
        scalar.kind = VALUE_INTEGER;
        scalar.is_signed =
            type->encoding == ENCODING_SIGNED || type->encoding == ENCODING_SIGNED_CHAR;
        if (scalar.bytes == 4)
            scalar.type = TYPE_I32;
        else if (scalar.bytes == 1)
            scalar.type = scalar.is_signed ? TYPE_I8 : TYPE_U8;
    }
    return scalar;
}

// Adds a parameter or member at `place`, or each of its members if it is a struct.
// NOLINTNEXTLINE(misc-no-recursion): structs nest
static void add_fields(const Dwarf *dwarf, const Entry *declared, Field place,
                       Signature *signature) {
    Resolved type = resolve(dwarf, declared->type);
    const int tag = type.entry ? type.entry->tag : 0;
    signature->too_large |= type.entry && place.offset + type.entry->bytes > PARAMETER_BYTE_LIMIT;
    if ((tag == TAG_STRUCT || tag == TAG_CLASS) && scalar_of(type.entry).kind == VALUE_OTHER) {
        const int before = signature->field_count;
        for (const Entry *member = NULL; (member = dwarf_next_child(dwarf, type.entry, member));)
            if ((member->tag == TAG_MEMBER || member->tag == TAG_INHERITANCE) &&
                member->offset >= 0)
                add_fields(dwarf, member,
                           (Field){.parameter = place.parameter,
                                   .in_struct = true,
                                   .offset = place.offset + member->offset},
                           signature);
        if (signature->field_count > before || place.in_struct)
            return;
    }
    if (signature->field_count == FIELD_LIMIT) {
        signature->too_large = true;
        return;
    }
    place.is_pointer = tag == TAG_POINTER;
    if (place.is_pointer) {
        type = resolve(dwarf, type.entry->type);
        place.points_to_const = type.is_const;
    }
    place.scalar = scalar_of(type.entry);
    TEXT_SET(place.name, "%s", declared->name);
    TEXT_SET(place.type_name, "%s%s %s", place.points_to_const ? "const " : "",
             *type.name ? type.name : "?", place.is_pointer ? "*" : "");
    signature->fields[signature->field_count++] = place;
}

static bool read_signature(const Dwarf *dwarf, Signature *signature) {
    for (const Entry *function = dwarf->entries; function < dwarf->entries + dwarf->count;
         function++) {
        if (function->tag != TAG_FUNCTION || strcmp(function->symbol, signature->symbol) != 0)
            continue;
        TEXT_SET(signature->name, "%s", function->name);
        int parameter = 0;
        for (const Entry *child = NULL; (child = dwarf_next_child(dwarf, function, child));)
            if (child->tag == TAG_PARAMETER)
                add_fields(dwarf, child, (Field){.parameter = parameter++}, signature);
        return true;
    }
    return false;
}

// The symbol of the next kernel that is defined, as "[linkage] .entry SYMBOL(...) {".
static const char *next_kernel(const char *from) {
    while ((from = strstr(from, ".entry "))) {
        from += strlen(".entry ");
        if (from[strcspn(from, "{;")] == '{')
            return from;
    }
    return NULL;
}

// Whether the text occurs anywhere but in other kernels: this one may call any device function.
static bool may_use(const char *ptx, const char *kernel, const char *text) {
    for (const char *at = ptx, *next = ptx; at && next; at = next ? strstr(next, "\n}") : NULL) {
        next = next_kernel(at);
        next = next == kernel ? next_kernel(next) : next;
        if (memmem(at, next ? (size_t)(next - at) : strlen(at), text, strlen(text)))
            return true;
    }
    return false;
}

static bool uses_dynamic_shared(const char *ptx, const char *kernel) {
    for (const char *at = ptx; (at = strstr(at + 1, ".extern .shared"));) {
        const char *bracket = strchr(at, '['), *name = memrchr(at, ' ', bracket - at);
        char use[512];
        TEXT_SET(use, "%.*s;", (int)(bracket - name), name);
        if (may_use(ptx, kernel, use))
            return true;
    }
    return false;
}

int signatures_read(const char *ptx, Signature **signatures) {
    int count = 0;
    for (const char *at = ptx; (at = next_kernel(at));)
        count++;
    *signatures = allocate(count * sizeof **signatures);
    Dwarf dwarf;
    bool whole = dwarf_read(ptx, &dwarf) || !count;
    Signature *signature = *signatures;
    for (const char *at = ptx; whole && (at = next_kernel(at)); signature++) {
        TEXT_SET(signature->symbol, "%.*s", (int)strcspn(at, "( \n"), at);
        signature->has_dynamic_shared = uses_dynamic_shared(ptx, at);
        signature->uses_thread_y = may_use(ptx, at, "%tid.y");
        signature->uses_block_y = may_use(ptx, at, "%ctaid.y");
        whole = read_signature(&dwarf, signature);
    }
    dwarf_free(&dwarf);
    return whole ? count : -1;
}

bool signature_matches(const Signature *signature, const char *entry) {
    if (!strcmp(entry, signature->symbol))
        return true;
    // The debug name has no namespace.
    for (const char *colons; (colons = memmem(entry, strcspn(entry, "<"), "::", 2));)
        entry = colons + 2;
    const char *name = signature->name;
    for (;; entry++, name++) {
        entry += strspn(entry, " ");
        name += strspn(name, " ");
        if (!*entry || *entry != *name)
            return !*entry && (!*name || *name == '<');
    }
}

void signature_punctuate(const Signature *signature, int index, const char *separator, char *text,
                         size_t size) {
    const Field *before = index > 0 ? &signature->fields[index - 1] : NULL;
    const Field *after = index < signature->field_count ? &signature->fields[index] : NULL;
    if (before && after && before->parameter == after->parameter)
        text_append(text, size, ",%s", strchr(separator, ',') ? " " : "");
    else
        text_append(text, size, "%s%s%s", before && before->in_struct ? "}" : "",
                    before && after ? separator : "", after && after->in_struct ? "{" : "");
}

void signature_describe(const Signature *signature, char *text, size_t size) {
    text_append(text, size, "%s(", signature->name);
    for (int i = 0; i <= signature->field_count; i++) {
        signature_punctuate(signature, i, ", ", text, size);
        if (i < signature->field_count)
            text_append(text, size, "%s%s", signature->fields[i].type_name,
                        signature->fields[i].name);
    }
    text_append(text, size, ")");
}
