#pragma once

#include "lib/base/text.h"

// One line on stderr, after the program's name.
void notice(const char *format, ...) PRINTF_LIKE(1);

// Keeps a user's text on one line, and from steering the terminal.
void blank_controls(char *text);
