// The small grammars that options' values are made of. Each takes a whole text or refuses it.
#pragma once

#include "lib/base/text.h"
#include "lib/base/type.h"
#include "tool/base/list.h"

// The most cases in one run.
#define CASE_LIMIT 100000

// Decimal digits, times 1024 after a k or 1024^2 after an m.
bool parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *value, Reason *why);
// As parse_whole, on the first `length` bytes.
bool parse_digits(const char *text, size_t length, uint64_t least, uint64_t most, uint64_t *value,
                  Reason *why);
bool parse_real(const char *text, double *value, Reason *why);
// As 2, -0.5i, 1+2i or Python's (1-2j).
bool parse_complex(const char *text, double *real, double *imaginary, Reason *why);
// One to three whole numbers joined by x, each from 1 to `most`. Counts them; 0 is a refusal.
int parse_sides(const char *text, uint64_t most, uint64_t sides[3], Reason *why);
// The position of the text among `names`, which spaces separate, in any letter case; or -1.
int find_name(const char *text, const char *names);
bool parse_type(const char *text, Type *type, Reason *why);

// As strcspn, but a mark between braces does not count.
size_t span_outside_braces(const char *text, const char *marks);

// Parses each item of a comma-separated text into the list.
typedef bool ItemParser(const char *text, List *list, Reason *why);
bool parse_items(const char *text, ItemParser *parse_item, List *list, Reason *why);
// The first `length` bytes without the blanks around them, for the caller to free.
char *copy_trimmed(const char *text, size_t length);
// One copy for the life of the process, however many lines of cases ask for the same bytes.
const void *lasting_copy(const void *bytes, size_t size);
const char *lasting_text(const char *text);
