#include "tool/base/notice.h"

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
