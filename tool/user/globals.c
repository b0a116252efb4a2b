#include "tool/user/globals.h"

#include "tool/user/traits.h"

#include <stdlib.h>

#define GLOBAL_LIMIT 8
#define SIZE_LIMIT 3

typedef struct {
    int count;
    char names[GLOBAL_LIMIT][64];
} Names;

// The variables of the file that a function and its callees use, in the order of their
// declarations.
typedef struct {
    Names arrays, sizes;
} Globals;

static void add_name(Names *names, const Token *name) {
    if (names->count < GLOBAL_LIMIT)
        tokens_spell(name, name + 1, names->names[names->count++], sizeof *names->names);
}

static Globals globals_of(const Outline *outline, const bool *reached) {
    Globals globals = {0};
    bool is_const = false, is_int = false;
    for (const Token *token = outline->tokens.list; token->length; token++) {
        if (token_is(token, "( [ {")) {
            token = token_closing(token);
            is_const &= !token_is(token, "}") || token_is(token + 1, ",");
            token -= !token->length;
            continue;
        }
        is_const = !token_is(token, ";") && (is_const || token_is(token, "const constexpr"));
        is_int = token_is(token, "int size_t") || (is_int && !token_is(token, "; * float double"));
        if (is_const || !token_is_word(token) || !outline_uses(outline, reached, token, NULL))
            continue;
        // A number that the function sets is a counter.
        if (token_is(token + 1, "["))
            add_name(&globals.arrays, token);
        else if (is_int && token_is(token + 1, "; , =") &&
                 !outline_uses(outline, reached, token, "="))
            add_name(&globals.sizes, token);
    }
    return globals;
}

// Nothing but its loops says what it is for, so one that may do other arithmetic is left alone.
static bool multiplies_plainly(const Outline *outline, const bool *reached) {
    bool multiplies = false, is_plain = true;
    for (int i = 0; i < outline->count; i++) {
        const Passage body = outline->definitions[i].body;
        for (const Token *token = body.begin; reached[i] && token < body.end; token++) {
            multiplies |= token_is(token, "]") && token_is(token + 1, "*");
            is_plain &= !token_is(token, "% scanf cin rand");
        }
        is_plain &= !reached[i] || !count_loops_from_one(body.begin, body.end);
    }
    return multiplies && is_plain;
}

static void write_wrapper(const Definition *function, const Globals *globals, char *text,
                          size_t size) {
    char name[64] = "", parameters[512] = "", before[768] = "", after[512] = "";
    tokens_spell(function->word, function->word + 1, name, sizeof name);
    *text = '\0';
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const char *array = globals->arrays.names[i];
        text_append(text, size,
                    "typedef struct { __typeof__(%s) at; } gemmbench_array_%d;\n"
                    "static void *const gemmbench_global_%d = %s;\n",
                    array, i, i, array);
        TEXT_APPEND(parameters, "%sgemmbench_array_%d *%s", i ? ", " : "", i, array);
        TEXT_APPEND(before, "__builtin_memcpy(gemmbench_global_%d, %s, sizeof *%s);\n", i, array,
                    array);
        TEXT_APPEND(after, "__builtin_memcpy(%s, gemmbench_global_%d, sizeof *%s);\n", array, i,
                    array);
    }
    for (int i = 0; i < globals->sizes.count; i++) {
        const char *side = globals->sizes.names[i];
        text_append(text, size, "static __typeof__(%s) *const gemmbench_size_%d = &%s;\n", side, i,
                    side);
        TEXT_APPEND(parameters, ", int %s", side);
        TEXT_APPEND(before, "*gemmbench_size_%d = %s;\n", i, side);
    }
    text_append(text, size, "void %s_on_globals(%s) {\n%s%s();\n%s}\n", name, parameters, before,
                name, after);
}

bool globals_write_wrapper(const Outline *outline, char *text, size_t size) {
    for (int i = outline->count - 1; i >= 0; i--) {
        const Definition *function = &outline->definitions[i];
        if (*function->owner || *function->space || function->template_parameters.begin ||
            function->name.begin != function->word || token_is(function->word, "main") ||
            parameter_count(function->parameters) ||
            purpose_of(function, OP_GEMM) < PURPOSE_UNKNOWN)
            continue;
        bool *reached = outline_reach(outline, function);
        const Globals globals =
            multiplies_plainly(outline, reached) ? globals_of(outline, reached) : (Globals){0};
        free(reached);
        if (globals.arrays.count == OPERAND_COUNT && globals.sizes.count <= SIZE_LIMIT) {
            write_wrapper(function, &globals, text, size);
            return true;
        }
    }
    return false;
}
