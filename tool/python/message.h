// What passes between C and the adapter: fields NAME=VALUE, each after a 0.
#pragma once

#include "lib/base/text.h"

typedef struct {
    size_t size;
    char bytes[8192]; // and a 0 follows them
} Message;

void message_add(Message *message, const char *format, ...) PRINTF_LIKE(2);
// Empty, or 0, if there is no such field.
const char *message_text(const Message *message, const char *name);
int64_t message_number(const Message *message, const char *name);
