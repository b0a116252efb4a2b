#include "tool/cli/values.h"

#include "tool/base/watch.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <strings.h>

char *copy_trimmed(const char *text, size_t length) {
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return memcpy(allocate(length + 1), text, length);
}

typedef struct {
    const void *bytes;
    size_t size;
} Bytes;

static int compare_bytes(const void *left, const void *right) {
    const Bytes *a = left, *b = right;
    return a->size == b->size ? memcmp(a->bytes, b->bytes, a->size) : a->size < b->size ? -1 : 1;
}

const void *lasting_copy(const void *bytes, size_t size) {
    static void *tree;
    Bytes **found = tfind(&(Bytes){bytes, size}, &tree, compare_bytes);
    if (!found) {
        Bytes *kept = allocate(sizeof *kept + size);
        *kept = (Bytes){memcpy(kept + 1, bytes, size), size};
        found = tsearch(kept, &tree, compare_bytes);
    }
    if (!found)
        machine_failed("out of host memory");
    return (*found)->bytes;
}

const char *lasting_text(const char *text) {
    return lasting_copy(text, strlen(text) + 1);
}

bool parse_digits(const char *text, size_t length, uint64_t least, uint64_t most, uint64_t *value,
                  Reason *why) {
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    const int suffix = tolower((unsigned char)*end);
    const int shift = suffix == 'k' ? 10 : suffix == 'm' ? 20 : 0;
    if (!isdigit((unsigned char)*text) || end + (shift != 0) != text + length || errno ||
        *value > most >> shift || *value << shift < least)
        return refuse(why, "'%.*s' is not a whole number from %" PRIu64 " to %" PRIu64,
                      (int)MIN(length, 40), text, least, most);
    *value <<= shift;
    return true;
}

bool parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *value, Reason *why) {
    return parse_digits(text, strlen(text), least, most, value, why);
}

bool parse_real(const char *text, double *value, Reason *why) {
    char *end;
    *value = strtod(text, &end);
    return (end != text && !*end && isfinite(*value)) ||
           refuse(why, "'%.40s' is not a finite number", text);
}

// A signed number, or a sign alone before the imaginary unit.
static double take_term(const char **text, bool *is_imaginary) {
    const char *at = *text + strspn(*text, " ");
    const double sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    at += strspn(at, " ");
    char *end = (char *)at;
    const double size = isdigit((unsigned char)*at) || *at == '.' ? strtod(at, &end) : 1;
    *is_imaginary = *end && strchr("ijIJ", *end);
    *text = end + *is_imaginary;
    const bool is_there = *text > at;
    *text += strspn(*text, " ");
    return is_there ? sign * size : NAN;
}

bool parse_complex(const char *text, double *real, double *imaginary, Reason *why) {
    const bool has_brackets = *text == '(';
    const char *at = text + has_brackets;
    bool is_imaginary;
    *real = take_term(&at, &is_imaginary);
    *imaginary = 0;
    if (is_imaginary) {
        *imaginary = *real;
        *real = 0;
    } else if (*at == '+' || *at == '-') {
        const double second = take_term(&at, &is_imaginary);
        *imaginary = is_imaginary ? second : NAN;
    }
    return (!strcmp(at, has_brackets ? ")" : "") && isfinite(*real) && isfinite(*imaginary)) ||
           refuse(why, "'%.40s' is not a finite number", text);
}

int parse_sides(const char *text, uint64_t most, uint64_t sides[3], Reason *why) {
    const char *side = text;
    for (int count = 1; count <= 3; count++) {
        const size_t length = strcspn(side, "xX");
        if (!length)
            return refuse(why, "'%.40s' lacks a number", text);
        if (!parse_digits(side, length, 1, most, &sides[count - 1], why))
            return 0;
        if (!side[length])
            return count;
        side += length + 1;
    }
    return refuse(why, "'%.40s' has more than three sides", text);
}

int find_name(const char *text, const char *names) {
    for (int position = 0; *names; position++) {
        const size_t length = strcspn(names, " ");
        if (length == strlen(text) && !strncasecmp(text, names, length))
            return position;
        names += length + (names[length] == ' ');
    }
    return -1;
}

bool parse_type(const char *text, Type *type, Reason *why) {
    for (*type = 0; *type < TYPE_COUNT; ++*type)
        if (!strcasecmp(text, type_name(*type)) || find_name(text, type_info(*type)->aliases) >= 0)
            return true;
    return refuse(why, "'%.40s' is not a type", text);
}

size_t span_outside_braces(const char *text, const char *marks) {
    size_t length = 0;
    for (bool inside = false; text[length] && (inside || !strchr(marks, text[length])); length++)
        inside = text[length] == '{' || (inside && text[length] != '}');
    return length;
}

// Nobody who writes 4,096 means 4 and 96.
static bool has_thousands_comma(const char *text) {
    for (const char *at = text; (at = strstr(at, ",0")); at++)
        if (strspn(at + 1, "0123456789") == 3)
            return true;
    return false;
}

bool parse_items(const char *text, ItemParser *parse_item, List *list, Reason *why) {
    if (has_thousands_comma(text))
        return refuse(why, "'%.40s' has a comma inside a number, but commas separate items", text);
    for (;;) {
        const size_t length = span_outside_braces(text, ",");
        char *item = copy_trimmed(text, length);
        const bool parsed = *item ? parse_item(item, list, why) : refuse(why, "an item is empty");
        free(item);
        if (!parsed || !text[length])
            return parsed;
        text += length + 1;
    }
}
