#include "tool/base/notice.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

void notice(const char *format, ...) {
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "gemmbench: %s\n", line);
}

void blank_controls(char *text) {
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            *text = ' ';
}
