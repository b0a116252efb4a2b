// Reads a text file line by line, in constant memory.
#pragma once

#include "lib/base/text.h"

#include <stdio.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define LINE_LIMIT 65536

typedef struct {
    FILE *file;
    long number;               // of the line last read
    char text[LINE_LIMIT + 1]; // without its line end or a byte order mark
} Lines;

// Adds the next line to the text, after a space: for a quoted cell that runs on.
bool lines_continue(Lines *lines, Reason *why);

// Calls `take` for each line of the file, or of stdin for "-". A refusal names the file and line.
typedef bool LineTaker(Lines *lines, void *context, Reason *why);
bool lines_read(const char *path, LineTaker *take, void *context, Reason *why);
// The path as a message gives it.
const char *lines_name(const char *path);
