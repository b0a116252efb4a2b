// C and C++ source as a list of words, numbers, quoted texts and single signs.
#pragma once

#include "lib/base/portable.h"

#include <stdio.h>

typedef struct {
    const char *text; // within the source
    int length;
    bool in_header; // not in the user's file itself
} Token;

// An empty token follows the last.
typedef struct {
    Token *list; // from malloc()
    int count;
} Tokens;

// Of a file as it was saved, with its directives.
Tokens tokens_of_file(const char *source);
// Of a preprocessor's output: those that come from `file`, or from a header whose path starts with
// `header_prefix`.
Tokens tokens_of_preprocessed(const char *source, const char *file, const char *header_prefix);

bool token_is_word(const Token *token);
// `choices` has spaces between them. One that ends in "..." stands for all that start with it.
bool token_is(const Token *token, const char *choices);
bool token_equal(const Token *left, const Token *right);
// The first from `begin` up to `end` that token_is(), or NULL.
const Token *token_find(const Token *begin, const Token *end, const char *choices);
// Counts the loops such as `for (i = 1; i <= n; i++)` from `begin` up to `end`.
int count_loops_from_one(const Token *begin, const Token *end);
// The bracket that closes this one, or the empty token.
const Token *token_closing(const Token *opening);
// Appends their text, with a space wherever the source has a gap.
void tokens_spell(const Token *begin, const Token *end, char *text, size_t size);
// Writes the comments before each token from `first` to `last`, which may be the empty one. `gap`
// is where the text before `first` begins.
void tokens_write_comments(const char *gap, const Token *first, const Token *last, FILE *stream);
