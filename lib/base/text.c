#include "lib/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(text, size, format)                                                            \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(text, size, format, arguments);                                                  \
        va_end(arguments);                                                                         \
    } while (0)

bool refuse(Reason *why, const char *format, ...) {
    if (!why)
        return false;
    FORMAT_INTO(why->text, sizeof why->text, format);
    why->cause = CAUSE_OTHER;
    return false;
}

void text_set(char *text, size_t size, const char *format, ...) {
    FORMAT_INTO(text, size, format);
}

void text_append(char *text, size_t size, const char *format, ...) {
    const size_t used = strlen(text);
    FORMAT_INTO(text + used, size - used, format);
}
