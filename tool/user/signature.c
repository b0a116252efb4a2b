#include "tool/user/signature.h"

#include "lib/base/hash.h"

#include <limits.h>

uint64_t variable_bit(const char *symbol) {
    return (uint64_t)1 << hash_text(HASH_START, symbol) % 64;
}

int signature_pointers(const Signature *signature) {
    int count = 0;
    for (int i = 0; i < signature->field_count; i++)
        count += signature->fields[i].is_pointer;
    return count;
}

bool signature_takes_sizes(const Signature *signature) {
    for (int i = 0; i < signature->field_count; i++)
        if (!signature->fields[i].is_pointer && signature->fields[i].scalar.kind == VALUE_INTEGER)
            return true;
    return signature->knows_sizes;
}

bool signature_has_row_table(const Signature *signature) {
    for (int i = 0; i < signature->field_count; i++)
        if (signature->fields[i].has_row_table)
            return true;
    return false;
}

void signature_note_constant(Signature *signature, long value) {
    int *constants = signature->constants;
    for (int i = 0; i < CONSTANT_LIMIT && value > 2 && value <= INT_MAX && value != constants[i];
         i++)
        if (value > constants[i]) {
            const int smaller = constants[i];
            constants[i] = (int)value;
            value = smaller;
        }
}

bool is_thrust_or_cub(const char *symbol) {
    return !strncmp(symbol, "_ZN3cub", strlen("_ZN3cub")) ||
           !strncmp(symbol, "_ZN6thrust", strlen("_ZN6thrust"));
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
