#include "tool/cli/quoting.h"

#include "lib/base/text.h"

#include <stdlib.h>

void append_word(char text[CELL_BYTES], const char *word, size_t length) {
    const bool quoted = !length || strcspn(word, " \t\r\n'\"\\#$&;|<>()*?`{}[]~!") < length;
    text_append(text, CELL_BYTES, "%s%s", *text ? " " : "", quoted ? "'" : "");
    for (size_t i = 0; i < length; i++)
        text_append(text, CELL_BYTES, word[i] == '\'' ? "'\\%c'" : "%c", word[i]);
    text_append(text, CELL_BYTES, "%s", quoted ? "'" : "");
}

// A spreadsheet would run a text that starts like a formula, so an apostrophe goes first. One that
// starts with an apostrophe gets another, so that a reader can always take one off.
void put_csv_text(FILE *out, const char *text) {
    const bool quoted = strpbrk(text, ",;\"\t\r\n");
    fputs(quoted ? "\"" : "", out);
    fputs(*text && strchr("=+-@\t\r'", *text) ? "'" : "", out);
    for (; *text; text++)
        fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
    fputs(quoted ? "\"" : "", out);
}

// JSON must be UTF-8, which a file's name or a text that was cut short need not be.
void put_json_text(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const int length = mblen((const char *)at, strlen((const char *)at));
        if (length == 1)
            fprintf(out, *at < ' ' ? "\\u%04x" : *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        else
            fprintf(out, length < 0 ? "\\ufffd" : "%.*s", length, at);
        at += abs(length);
    }
    fputc('"', out);
}
