// A user's own text can stand anywhere in PTX, through inline assembly or a file's name. So a
// directive counts only at the start of a line, and nothing is assumed about the rest of that line.
#include "tool/user/ptx.h"

#include "tool/base/watch.h"
#include "tool/user/fields.h"

#include <stdlib.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"

typedef struct {
    const char *begin, *end;
} Text;

static const char *next_line(const char *line) {
    line = strchrnul(line, '\n');
    return line + (*line == '\n');
}

// What follows this word, if it is among the directives that start the line.
static const char *after_directive(const char *line, const char *word) {
    for (size_t length; *line == '.'; line += length + strspn(line + length, " \t")) {
        length = strcspn(line, " \t\n");
        if (length == strlen(word) && !strncmp(line, word, length))
            return line + length + strspn(line + length, " \t");
    }
    return NULL;
}

// From the name of the next ".entry" or ".func" that has a body, to that body's end.
static bool next_function(const char *kind, Text *function) {
    for (const char *line = function->end; *line; line = next_line(line)) {
        const char *name = after_directive(line, kind);
        if (name && name[strcspn(name, "{;")] == '{') {
            // The body of inline assembly may close a brace at the start of a line too.
            const char *end = name + strcspn(name, "{");
            for (int depth = 0; *end && (depth += (*end == '{') - (*end == '}'));)
                end = strncmp(end, "//", 2) ? end + 1 : next_line(end);
            *function = (Text){name, end};
            return true;
        }
    }
    return false;
}

static const char *find(Text text, const char *wanted) {
    return memmem(text.begin, text.end - text.begin, wanted, strlen(wanted));
}

static bool holds_name(Text text, const char *name) {
    for (const char *at; (at = find(text, name)); text.begin = at + 1)
        if (!strchr(NAME_CHARACTERS "%.", at[-1]) && !strspn(at + strlen(name), NAME_CHARACTERS))
            return true;
    return false;
}

// The name that ends a declaration such as ".align 4 .b8 name[16];".
static void declared_name(const char *declaration, char *name, size_t size) {
    const char *end = declaration + strcspn(declaration, "[=;\n");
    while (end > declaration && end[-1] == ' ')
        end--;
    const char *begin = end;
    while (begin > declaration && strchr(NAME_CHARACTERS, begin[-1]))
        begin--;
    text_set(name, size, "%.*s", (int)(end - begin), begin);
}

static bool declares_variable(const char *line) {
    return after_directive(line, ".global") || after_directive(line, ".const");
}

static bool declares_dynamic_array(const char *line) {
    return after_directive(line, ".extern") && after_directive(line, ".shared");
}

// Each with its terminator, and then an empty one.
static char *declared_names(const char *ptx, bool declares(const char *line)) {
    char *names = allocate(strlen(ptx) + 2), *next = names;
    for (const char *line = ptx; *line; line = next_line(line))
        if (declares(line)) {
            declared_name(line, next, strcspn(line, "\n"));
            next += *next ? strlen(next) + 1 : 0;
        }
    return names;
}

static void note_uses(Text function, const char *arrays, const char *variables,
                      Signature *signature) {
    const struct {
        const char *text;
        bool *used;
    } uses[] = {{"%tid.x", &signature->uses_thread_x},  {"%tid.y", &signature->uses_thread_y},
                {"%tid.z", &signature->uses_thread_z},  {"%ctaid.x", &signature->uses_block_x},
                {"%ctaid.y", &signature->uses_block_y}, {"%ctaid.z", &signature->uses_block_z},
                {"%ntid.", &signature->uses_block_dim}, {"%nctaid.", &signature->uses_grid_dim},
                {"bar.sync", &signature->uses_barrier}, {"barrier.sync", &signature->uses_barrier}};
    for (int i = 0; i < COUNT_OF(uses); i++)
        *uses[i].used |= find(function, uses[i].text) != NULL;
    static const char *const arithmetic[] = {"add.f",  "sub.f",     "mul.f",    "fma.",
                                             "div.rn", "max.f",     "neg.f",    "abs.f",
                                             "cvt.r",  "setp.gt.f", "setp.lt.f"};
    for (int i = 0; i < COUNT_OF(arithmetic); i++)
        signature->computes_reals |= find(function, arithmetic[i]) != NULL;
    for (const char *name = arrays; *name; name += strlen(name) + 1)
        signature->has_dynamic_shared |= holds_name(function, name);
    for (const char *name = variables; *name; name += strlen(name) + 1)
        signature->variables |= holds_name(function, name) ? variable_bit(name) : 0;
}

// The bounds that it compares with, and the strides that it multiplies an index by.
static void note_bounds(Text kernel, Signature *signature) {
    for (const char *line = kernel.begin; line < kernel.end; line = next_line(line)) {
        const char *last = memrchr(line, ' ', strcspn(line, "\n"));
        if (last && (!strncmp(line, "\tsetp.", 6) || !strncmp(line, "\tmul.lo.s32", 11)))
            signature_note_constant(signature, strtol(last, NULL, 10));
    }
}

static int thread_bound(Text kernel) {
    const char *bound = find(kernel, "\n.maxntid ");
    return bound ? (int)strtol(bound + strlen("\n.maxntid "), NULL, 10) : 0;
}

static void add_pointees(const Dwarf *dwarf, Resolved type, int parameter, Signature *pointees) {
    const Resolved pointee = resolve_type(dwarf, type.tag == TAG_POINTER ? type.entry->type : 0);
    if (type_is_struct(pointee))
        fields_add(dwarf, pointee, (Field){.parameter = parameter}, pointees);
}

static void read_parameters(const Dwarf *dwarf, const Entry *function, Signature *signature) {
    Signature pointees = {0};
    int parameter = 0;
    TEXT_SET(signature->name, "%s", function->name);
    for (const Entry *child = NULL; (child = dwarf_next_child(dwarf, function, child));)
        if (child->tag == TAG_PARAMETER) {
            Field place = {.parameter = parameter++};
            TEXT_SET(place.name, "%s", child->name);
            fields_add(dwarf, resolve_type(dwarf, child->type), place, signature);
            add_pointees(dwarf, resolve_type(dwarf, child->type), place.parameter, &pointees);
        }
    signature->pointee_count = pointees.field_count;
    memcpy(signature->pointees, pointees.fields, sizeof pointees.fields);
}

int ptx_kernels(const char *ptx, Signature **kernels) {
    int count = 0;
    for (Text kernel = {.end = ptx}; next_function(".entry", &kernel);)
        count++;
    *kernels = allocate(count * sizeof **kernels);
    // Any kernel may call any device function.
    char *arrays = declared_names(ptx, declares_dynamic_array),
         *variables = declared_names(ptx, declares_variable);
    Signature called = {0}, *signature = *kernels;
    for (Text function = {.end = ptx}; next_function(".func", &function);)
        note_uses(function, arrays, variables, &called);

    Dwarf dwarf;
    const bool readable = dwarf_read_ptx(ptx, &dwarf);
    for (Text kernel = {.end = ptx}; next_function(".entry", &kernel); signature++) {
        *signature = called;
        TEXT_SET(signature->symbol, "%.*s", (int)strspn(kernel.begin, NAME_CHARACTERS),
                 kernel.begin);
        TEXT_SET(signature->name, "%s", signature->symbol);
        note_uses(kernel, arrays, variables, signature);
        note_bounds(kernel, signature);
        signature->max_threads = thread_bound(kernel);
        // Template libraries make symbols that are too long to hold.
        const Entry *function = dwarf_find(&dwarf, TAG_FUNCTION, signature->symbol);
        if (function)
            read_parameters(&dwarf, function, signature);
        else
            signature->too_large = true;
    }
    dwarf_free(&dwarf);
    free(arrays);
    free(variables);
    return readable || !count ? count : -1;
}

int ptx_variables(const char *ptx, Variable **variables) {
    int count = 0;
    for (const char *line = ptx; *line; line = next_line(line))
        count += declares_variable(line);
    *variables = allocate(count * sizeof **variables);
    Dwarf dwarf;
    dwarf_read_ptx(ptx, &dwarf);
    count = 0;
    for (const char *line = ptx; *line; line = next_line(line)) {
        if (!declares_variable(line))
            continue;
        Variable *variable = &(*variables)[count];
        declared_name(line, variable->symbol, sizeof variable->symbol);
        const Entry *entry = dwarf_find(&dwarf, TAG_VARIABLE, variable->symbol);
        if (entry && strncmp(entry->name, "gemmbench_", strlen("gemmbench_")) != 0) {
            TEXT_SET(variable->name, "%s", entry->name);
            variable->scalar = type_leaf(&dwarf, resolve_type(&dwarf, entry->type));
            // Template libraries have dozens of empty objects.
            count += variable->scalar.kind != VALUE_OTHER || variable->scalar.bytes > 1;
        }
    }
    dwarf_free(&dwarf);
    return count;
}
