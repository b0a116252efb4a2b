#include "tool/python/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void message_add(Message *message, const char *format, ...) {
    if (message->size + 2 > sizeof message->bytes)
        return;
    message->bytes[message->size++] = '\0';
    char *field = message->bytes + message->size;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(field, sizeof message->bytes - message->size, format, arguments);
    va_end(arguments);
    message->size += strlen(field);
}

const char *message_text(const Message *message, const char *name) {
    const size_t length = strlen(name);
    for (const char *field = message->bytes; field < message->bytes + message->size;
         field += strlen(field) + 1)
        if (!strncmp(field, name, length) && field[length] == '=')
            return field + length + 1;
    return "";
}

int64_t message_number(const Message *message, const char *name) {
    return strtoll(message_text(message, name), NULL, 10);
}
