#include "tool/cli/cases.h"

#include "tool/cli/lines.h"
#include "tool/cli/options.h"

#include <ctype.h>
#include <stdlib.h>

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

typedef struct {
    const Settings *defaults;
    Sweep *sweep;
} Reading;

static bool add_line(Lines *lines, void *context, Reason *why) {
    const Reading *reading = context;
    List words = {0};
    LIST_ADD(&words, char *) = "gemmbench";
    bool added = split_words(lines->text, &words, why);
    if (added && words.count > 1) {
        Settings settings = settings_copy(reading->defaults);
        added = options_parse(&settings, words.count, words.items, true, why) &&
                sweep_add(reading->sweep, &settings, why);
        settings_free(&settings);
    }
    free(words.items);
    return added;
}

bool cases_read(const Settings *defaults, Sweep *sweep, Reason *why) {
    const char *path = defaults->cases_path;
    Reason cause;
    if (!lines_read(path, add_line, &(Reading){defaults, sweep}, &cause))
        return refuse(why, "--cases: %s", cause.text);
    return sweep->jobs.count || refuse(why, "--cases: %s holds no case", lines_name(path));
}
