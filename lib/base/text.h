// Short texts in fixed arrays, so that the structs that hold them can cross a process boundary.
#pragma once

#include "lib/base/portable.h"

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// The kinds of failure that a caller may have to tell apart.
typedef enum {
    CAUSE_OTHER,
    CAUSE_OUT_OF_MEMORY,
    CAUSE_ILLEGAL_ADDRESS,
    CAUSE_MISALIGNED_ADDRESS,
} Cause;

// Why something cannot be done: in words for the user, and as a code for the program.
typedef struct {
    char text[512];
    Cause cause;
} Reason;

// Sets the reason, with CAUSE_OTHER, and returns false, for `return refuse(why, ...)`. A search
// that drops its reasons saves their cost by passing NULL.
bool refuse(Reason *why, const char *format, ...) PRINTF_LIKE(2);

// Both cut the text short where it does not fit.
void text_set(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);
void text_append(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);
#define TEXT_SET(array, ...) text_set(array, sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)
