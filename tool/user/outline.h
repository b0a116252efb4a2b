// The functions that a user's file defines, as its tokens show them. This decides what the compiler
// is asked for; types come from the compiler, and faults from experiments.
#pragma once

#include "tool/user/tokens.h"

// From `begin` up to `end`. Both are NULL where there is none.
typedef struct {
    const Token *begin, *end;
} Passage;

#define SCOPE_LIMIT 128

typedef struct {
    char space[SCOPE_LIMIT]; // its named namespaces, as in "a::b"
    char owner[SCOPE_LIMIT]; // the class in whose braces it stands
    Passage owner_template;
    Passage friend_type; // what it returns, if it is a friend that a class defines
    Passage name;        // with any qualifiers before it
    const Token *word;   // the name's last word, which a call would use
    // Each lies within its brackets.
    Passage template_parameters, parameters, body;
    bool is_kernel, is_device_only;
} Definition;

typedef struct {
    Tokens tokens;
    Definition *definitions; // in the file's order
    const Definition **by_word;
    int count;
} Outline;

// Takes the tokens over.
Outline outline_read(Tokens tokens);
void outline_free(Outline *outline);

// The definitions whose name ends in this word lie together in `by_word`. Gives their number.
int outline_find(const Outline *outline, const Token *word, const Definition *const **first);
bool outline_mentions(const Outline *outline, const char *choices);
// For each definition, whether `from` is it or may call it, however indirectly. From malloc().
bool *outline_reach(const Outline *outline, const Definition *from);
// Whether a body that is `reached` has the name before one of the signs; with NULL, anywhere.
bool outline_uses(const Outline *outline, const bool *reached, const Token *name,
                  const char *signs);

typedef struct {
    Passage declaration; // without its default
    const Token *name;   // NULL if it has none
    bool has_default;
} Declared;

// Takes the first parameter off the list. False if there is none left.
bool next_parameter(Passage *list, Declared *parameter);
int parameter_count(Passage list);
