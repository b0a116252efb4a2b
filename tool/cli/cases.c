#include "tool/cli/cases.h"

#include "tool/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define LINE_LIMIT 65536
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

bool split_words(char *line, List *words, Reason *why) {
    for (char *from = line;;) {
        while (isspace((unsigned char)*from))
            from++;
        if (!*from || *from == '#')
            return true;
        char *to = LIST_ADD(words, char *) = from, quote = 0;
        for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
            if (*from == '\\' && from[1] && (!quote || (quote == '"' && strchr("\"\\", from[1]))))
                *to++ = *++from;
            else if (quote ? *from == quote : *from == '"' || *from == '\'')
                quote ^= *from;
            else
                *to++ = *from;
        }
        if (quote)
            return refuse(why, "a %c quote is not closed", quote);
        from += *from != '\0';
        *to = '\0';
    }
}

// A line ends in LF, CRLF, CR or the end of the file.
static bool read_line(FILE *file, char line[LINE_LIMIT + 1], Reason *why) {
    int length = 0, byte;
    while ((byte = getc(file)) != EOF && byte != '\n' && byte != '\r') {
        if (!byte)
            return refuse(why, "it holds a zero byte; save the file as UTF-8 text");
        if (length == LINE_LIMIT)
            return refuse(why, "it is longer than the limit of %d bytes", LINE_LIMIT);
        line[length++] = (char)byte;
    }
    line[length] = '\0';
    if (byte == '\r' && (byte = getc(file)) != '\n')
        ungetc(byte, file);
    return !ferror(file) || refuse(why, "%s", strerror(errno));
}

static bool add_line(char *line, const Settings *defaults, Sweep *sweep, Reason *why) {
    if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        line += strlen(BYTE_ORDER_MARK);
    List words = {0};
    LIST_ADD(&words, char *) = "gemmbench";
    bool added = split_words(line, &words, why);
    if (added && words.count > 1) {
        Settings settings = settings_copy(defaults);
        added = options_parse(&settings, words.count, words.items, true, why) &&
                sweep_add(sweep, &settings, why);
        settings_free(&settings);
    }
    free(words.items);
    return added;
}

static bool add_lines(FILE *file, const char *name, const Settings *defaults, Sweep *sweep,
                      Reason *why) {
    char line[LINE_LIMIT + 1] = "";
    Reason cause;
    for (long number = 1; !feof(file); number++)
        if (!read_line(file, line, &cause) || !add_line(line, defaults, sweep, &cause))
            return refuse(why, "--cases: %s, line %ld: %s", name, number, cause.text);
    return sweep->jobs.count || refuse(why, "--cases: %s holds no case", name);
}

bool cases_read(const Settings *defaults, Sweep *sweep, Reason *why) {
    const char *path = defaults->cases_path;
    if (!strcmp(path, "-"))
        return add_lines(stdin, "stdin", defaults, sweep, why);
    FILE *file = fopen(path, "r");
    if (!file)
        return refuse(why, "--cases: cannot read '%s': %s", path, strerror(errno));
    const bool added = add_lines(file, path, defaults, sweep, why);
    fclose(file);
    return added;
}
