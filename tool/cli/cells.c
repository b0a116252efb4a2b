#include "tool/cli/cells.h"

#include <ctype.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xC2\xA0"
#define NARROW_SPACE "\xE2\x80\xAF"

// The length of the blank that the text starts with, or 0.
static size_t blank_length(const char *text) {
    static const char *const blanks[] = {" ", "\t", NO_BREAK_SPACE, NARROW_SPACE};
    for (int i = 0; i < (int)COUNT_OF(blanks); i++)
        if (!strncmp(text, blanks[i], strlen(blanks[i])))
            return strlen(blanks[i]);
    return 0;
}

static bool ends_cell(char letter, char delimiter) {
    return !letter || letter == delimiter || (delimiter == ' ' && letter == '\t');
}

bool cells_split(Cells *cells, const char *line, char delimiter) {
    char *to = cells->text;
    for (cells->count = 0; cells->count < CELL_LIMIT; line++) {
        while (blank_length(line) && (delimiter == ' ' || *line != delimiter))
            line += blank_length(line);
        char *end = cells->cells[cells->count++] = to;
        bool quoted = *line == '"';
        for (line += quoted; *line && (quoted || !ends_cell(*line, delimiter));) {
            const size_t blank = blank_length(line);
            if (quoted && *line == '"' && *++line != '"') {
                quoted = false;
            } else if (blank) {
                if (to > cells->cells[cells->count - 1])
                    *to++ = ' ';
                line += blank;
            } else {
                *to++ = *line++;
                end = to;
            }
        }
        *end = '\0';
        to = end + 1;
        if (!*line)
            return !quoted;
    }
    return true;
}

// Whether all that follows is groups of three digits, each after the same mark.
static bool is_grouped(const char *mark) {
    const char *at = mark;
    while (*at && *at == *mark && strspn(at + 1, DIGITS) == 3)
        at += 4;
    return *mark && strchr(",. '_", *mark) && !*at;
}

// 8.192E+03 has all its digits, where 5.03E+04 has lost some and is left to be refused.
static void drop_exponent(char *mark) {
    const size_t decimals = strspn(mark + 1, DIGITS);
    const char *letter = mark + 1 + decimals;
    if (tolower((unsigned char)*letter) != 'e')
        return;
    char *end;
    const size_t exponent = strtoul(letter + 1, &end, 10);
    if (*end || exponent > decimals || strspn(mark + 1 + exponent, "0") != decimals - exponent)
        return;
    memmove(mark, mark + 1, exponent);
    mark[exponent] = '\0';
}

bool cell_make_whole(char *cell, bool has_decimal_commas, Reason *why) {
    char *mark = cell + strspn(cell, DIGITS), *last = cell + strlen(cell);
    if (mark == cell || !*mark)
        return true;
    if (strchr(".,", *mark) && strpbrk(mark, "eE")) {
        drop_exponent(mark);
        return true;
    }
    if (mark - cell <= 3 &&
        (!strcmp(mark, ".000") || (has_decimal_commas && !strcmp(mark, ",000"))))
        return refuse(why, "'%s' may be %.*s or %.*s000; save it without separators", cell,
                      (int)(mark - cell), cell, (int)(mark - cell), cell);
    while (last > mark && last[-1] == '0')
        last--;
    if (last > mark && strchr(".,", last[-1]) && (strlen(last) != 3 || mark - cell > 3))
        last[-1] = '\0';
    if (mark - cell > 3 || *cell == '0' || !is_grouped(mark))
        return true;
    char *to = mark;
    for (const char *from = mark; *from; from++)
        if (isdigit((unsigned char)*from))
            *to++ = *from;
    *to = '\0';
    return true;
}
