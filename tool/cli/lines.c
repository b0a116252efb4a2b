#include "tool/cli/lines.h"

#include <errno.h>

// A line ends in LF, CRLF, CR or the end of the file.
static bool read_line(Lines *lines, size_t length, Reason *why) {
    FILE *file = lines->file;
    int byte;
    lines->number++;
    while ((byte = getc_unlocked(file)) != EOF && byte != '\n' && byte != '\r') {
        if (!byte)
            return refuse(why, "it holds a zero byte; save the file as UTF-8 text");
        if (length == LINE_LIMIT)
            return refuse(why, "it is longer than the limit of %d bytes", LINE_LIMIT);
        lines->text[length++] = (char)byte;
    }
    lines->text[length] = '\0';
    const size_t mark = strlen(BYTE_ORDER_MARK);
    if (!strncmp(lines->text, BYTE_ORDER_MARK, mark))
        memmove(lines->text, lines->text + mark, length + 1 - mark);
    if (byte == '\r' && (byte = getc(file)) != '\n')
        ungetc(byte, file);
    return !ferror(file) || refuse(why, "%s", strerror(errno));
}

bool lines_continue(Lines *lines, Reason *why) {
    if (feof(lines->file) || strlen(lines->text) == LINE_LIMIT)
        return refuse(why, "a quote is not closed");
    TEXT_APPEND(lines->text, " ");
    return read_line(lines, strlen(lines->text), why);
}

const char *lines_name(const char *path) {
    return strcmp(path, "-") ? path : "stdin";
}

bool lines_read(const char *path, LineTaker *take, void *context, Reason *why) {
    Lines lines = {.file = strcmp(path, "-") ? fopen(path, "r") : stdin};
    if (!lines.file)
        return refuse(why, "cannot read '%.200s': %s", path, strerror(errno));
    bool read = true;
    while (read && !feof(lines.file)) {
        const long number = lines.number + 1;
        Reason cause;
        read = (read_line(&lines, 0, &cause) && take(&lines, context, &cause)) ||
               refuse(why, "%.200s, line %ld: %s", lines_name(path), number, cause.text);
    }
    if (lines.file != stdin)
        fclose(lines.file);
    return read;
}
