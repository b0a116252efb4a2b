#include "tool/cli/sizes.h"

#include "lib/base/problem.h"

#include <ctype.h>
#include <stdlib.h>

static bool has_room(const List *list, double extra, Reason *why) {
    return list->count + extra <= CASE_LIMIT ||
           refuse(why, "there are more than %d values, the limit of a sweep", CASE_LIMIT);
}

bool parse_range(const char *text, uint64_t least, List *values, Reason *why) {
    const char *second = strchr(text, ':') + 1, *third = strchr(second, ':');
    if (!third)
        return refuse(why, "the range '%.40s' has no step", text);
    third++;
    const bool multiplies = tolower((unsigned char)*third) == 'x';
    uint64_t first, last, step;
    if (!parse_digits(text, second - text - 1, multiplies ? 1 : least, SIDE_LIMIT, &first, why) ||
        !parse_digits(second, third - second - 1, least, SIDE_LIMIT, &last, why) ||
        !parse_whole(third + multiplies, 1 + multiplies, SIDE_LIMIT, &step, why))
        return false;
    if (first > last)
        return refuse(why, "the range '%.40s' runs backward", text);
    for (uint64_t side = first; side <= last; side = multiplies ? side * step : side + step) {
        if (!has_room(values, 1, why))
            return false;
        LIST_ADD(values, uint64_t) = side;
    }
    return true;
}

static bool add_values(const char *text, List *values, Reason *why) {
    return strchr(text, ':') ? parse_range(text, 1, values, why)
                             : parse_whole(text, 1, SIDE_LIMIT, &LIST_ADD(values, uint64_t), why);
}

static bool parse_side(const char *side, size_t length, List *values, Reason *why) {
    if (*side != '{' && memchr(side, ':', length))
        return refuse(why, "a range for one side needs braces, as in '64x64x{1k:8k:x2}'");
    if (*side != '{')
        return parse_digits(side, length, 1, SIDE_LIMIT, &LIST_ADD(values, uint64_t), why);
    if (side[length - 1] != '}')
        return refuse(why, "'%.*s' does not end in a closing brace", (int)MIN(length, 40), side);
    char *inside = copy_trimmed(side + 1, length - 2);
    const bool parsed = parse_items(inside, add_values, values, why);
    free(inside);
    return parsed;
}

// Counts the sides; 0 is a refusal.
static int parse_each_side(const char *text, List values[3], Reason *why) {
    if (text[strcspn(text, "xX{:")] == ':')
        return parse_range(text, 1, values, why);
    const char *side = text;
    for (int count = 1; count <= 3; count++) {
        const size_t length = span_outside_braces(side, "xX");
        if (!length)
            return refuse(why, "'%.40s' lacks a number", text);
        if (!parse_side(side, length, &values[count - 1], why))
            return 0;
        if (!side[length])
            return count;
        side += length + 1;
    }
    return refuse(why, "'%.40s' has more than three sides", text);
}

// 0 for a side that was not given.
static uint64_t value_at(const List *values, int index) {
    return values->items ? LIST_AT(values, uint64_t, index) : 0;
}

// The last side varies fastest.
static bool add_combinations(const List values[3], int count, List *sizes, Reason *why) {
    double combinations = 1;
    for (int side = 0; side < count; side++)
        combinations *= values[side].count;
    if (!has_room(sizes, combinations, why))
        return false;
    for (int m = 0; m < values[0].count; m++)
        for (int n = 0; n < MAX(values[1].count, 1); n++)
            for (int k = 0; k < MAX(values[2].count, 1); k++)
                LIST_ADD(sizes, Size) = (Size){
                    count,
                    {value_at(&values[0], m), value_at(&values[1], n), value_at(&values[2], k)}};
    return true;
}

bool parse_sizes(const char *text, List *sizes, Reason *why) {
    List values[3] = {0};
    const int count = parse_each_side(text, values, why);
    const bool added = count && add_combinations(values, count, sizes, why);
    for (int side = 0; side < 3; side++)
        free(values[side].items);
    return added;
}

void advise_on_sizes(const char *text, Reason *advice) {
    const char *first_x = strpbrk(text, "xX"), *last_side = text + strlen(text);
    if (!first_x || strpbrk(text, "{:") || strlen(text) > 150)
        return;
    while (tolower((unsigned char)last_side[-1]) != 'x')
        last_side--;
    const bool leads = memchr(text, ',', first_x - text), trails = strchr(last_side, ',');
    if (leads || trails)
        TEXT_SET(advice->text,
                 "in --size %s, a number between commas stands for every side; to vary one side, "
                 "write '%s%.*s%s%.*s%s%s%s'",
                 text, leads ? "{" : "", (int)(first_x - text), text, leads ? "}" : "",
                 (int)(last_side - first_x), first_x, trails ? "{" : "", last_side,
                 trails ? "}" : "");
}
