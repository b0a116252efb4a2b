#include "tool/user/overrides.h"

#include "tool/user/tokens.h"

#include <stdlib.h>

// A file that takes a macro back has plans of its own for the name.
static bool is_undefined_in(Tokens tokens, const Token *name) {
    for (int i = 1; i < tokens.count; i++)
        if (token_equal(&tokens.list[i], name) && token_is(&tokens.list[i - 1], "undef"))
            return true;
    return false;
}

static bool is_given(const char *defines, const Token *name) {
    for (const char *line = defines; *line; line = strchr(line, '\n') + 1)
        if (token_equal(name, &(Token){.text = line, .length = (int)strcspn(line, "=\n")}))
            return true;
    return false;
}

void overrides_write(FILE *copy, const char *source, size_t size, const char *defines) {
    const Tokens tokens = tokens_of_file(source);
    const char *written = source;
    bool is_constant = false; // the statement so far
    for (const Token *token = tokens.list + 1; token < tokens.list + tokens.count; token++) {
        const Token *before = token - 1;
        is_constant =
            token_is(before, "const constexpr") || (is_constant && !token_is(before, "; {"));
        const bool is_macro = token_is(before, "define") && token->text[token->length] != '(';
        const bool is_declared = is_constant && (token_is_word(before) || token_is(before, ",")) &&
                                 token_is(token + 1, "=") && token[1].text[1] != '=';
        if ((is_macro || is_declared) && is_given(defines, token) &&
            !is_undefined_in(tokens, token)) {
            fwrite(written, 1, token->text - written, copy);
            fputs("gemmbench_overridden_", copy);
            written = token->text;
        }
    }
    fwrite(written, 1, source + size - written, copy);
    free(tokens.list);
}
