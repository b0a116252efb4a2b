#include "tool/user/tokens.h"

#include "tool/base/watch.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || (character & 0x80);
}

// Under AddressSanitizer, strstr() would measure all the rest of the text at each call.
static const char *just_after(const char *from, const char *mark) {
    const size_t length = strlen(mark);
    while (*from && (*from != *mark || strncmp(from, mark, length) != 0))
        from++;
    return *from ? from + length : from;
}

static const char *token_end(const char *at) {
    if (!strncmp(at, "R\"", 2)) {
        char closing[24];
        TEXT_SET(closing, ")%.*s\"", (int)strcspn(at + 2, "("), at + 2);
        return just_after(at + 2, closing);
    }
    const char first = *at++;
    if (first == '"' || first == '\'') {
        while (*at && *at != first && *at != '\n')
            at += *at == '\\' && at[1] ? 2 : 1;
        return at + (*at == first);
    }
    const bool is_number = isdigit((unsigned char)first);
    while (is_word_character(first) && (is_word_character(*at) || (is_number && *at == '\'')))
        at++;
    return at;
}

// With no `file`, every token counts.
static int scan(const char *at, const char *file, const char *header_prefix, Token *list) {
    int count = 0;
    bool in_file = !file, in_header = false;
    while (*(at += strspn(at, " \t\r\n\v\f\\"))) {
        if (file && *at == '#') {
            // A line marker is: # 12 "path" flags
            const char *path = at + 1 + strspn(at + 1, " 0123456789");
            if (*path++ == '"') {
                in_file = !strncmp(path, file, strlen(file)) && path[strlen(file)] == '"';
                in_header = !in_file && !strncmp(path, header_prefix, strlen(header_prefix));
            }
            at = just_after(at, "\n");
        } else if (file && !in_file && !in_header) {
            at = just_after(at, "\n");
        } else if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
            at = just_after(at + 2, at[1] == '/' ? "\n" : "*/");
        } else {
            const char *end = token_end(at);
            if (list)
                list[count] = (Token){at, (int)(end - at), in_header};
            count++;
            at = end;
        }
    }
    return count;
}

Tokens tokens_of_preprocessed(const char *source, const char *file, const char *header_prefix) {
    const int count = scan(source, file, header_prefix, NULL);
    Token *list = allocate((count + 1) * sizeof *list);
    scan(source, file, header_prefix, list);
    list[count].text = "";
    return (Tokens){list, count};
}

Tokens tokens_of_file(const char *source) {
    return tokens_of_preprocessed(source, NULL, NULL);
}

bool token_is_word(const Token *token) {
    return is_word_character(*token->text) && !isdigit((unsigned char)*token->text);
}

bool token_is(const Token *token, const char *choices) {
    for (int length; *choices; choices += length + (choices[length] == ' ')) {
        length = (int)strcspn(choices, " ");
        const bool is_start = length > 3 && !strncmp(choices + length - 3, "...", 3);
        const int compared = is_start ? length - 3 : length;
        if ((is_start ? token->length >= compared : token->length == compared) &&
            !memcmp(token->text, choices, compared))
            return true;
    }
    return false;
}

bool token_equal(const Token *left, const Token *right) {
    return left->length == right->length && !memcmp(left->text, right->text, left->length);
}

const Token *token_find(const Token *begin, const Token *end, const char *choices) {
    for (const Token *token = begin; token < end; token++)
        if (token_is(token, choices))
            return token;
    return NULL;
}

int count_loops_from_one(const Token *begin, const Token *end) {
    int count = 0;
    for (const Token *token = begin; end - token > 5; token++)
        count += token_is(token, "=") && token_is(token + 1, "1") && token_is(token + 2, ";") &&
                 token_is(token + 4, "<") && token_is(token + 5, "=");
    return count;
}

const Token *token_closing(const Token *opening) {
    const bool angles = token_is(opening, "<");
    int depth = 0, angle_depth = 0;
    const Token *token = opening;
    for (; token->length; token++) {
        depth += token_is(token, "( [ {") - token_is(token, ") ] }");
        if (angles && !depth)
            angle_depth += token_is(token, "<") - token_is(token, ">");
        // A `<` that only compares is closed by the end of its statement.
        if (depth < 0 || (!depth && (!angle_depth || token_is(token, "; }"))))
            break;
    }
    return token;
}

void tokens_spell(const Token *begin, const Token *end, char *text, size_t size) {
    for (const Token *token = begin; token < end; token++) {
        const bool gap = token > begin && token[-1].text + token[-1].length < token->text;
        text_append(text, size, "%s%.*s", gap ? " " : "", token->length, token->text);
    }
}

// What lies between two tokens is comments and space.
void tokens_write_comments(const char *gap, const Token *first, const Token *last, FILE *stream) {
    for (const Token *token = first; token <= last; token++) {
        const size_t length = token->length ? (size_t)(token->text - gap) : strlen(gap);
        if (memchr(gap, '/', length))
            fprintf(stream, "%.*s\n", (int)length, gap);
        gap = token->text + token->length;
    }
}
