// Keeps a user's text a text: in a command, a CSV cell or JSON.
#pragma once

#include "report.h"

#include <stdio.h>

// As a shell, or a line of cases, would take it.
void append_word(char text[CELL_BYTES], const char *word, size_t length);
void put_csv_text(FILE *out, const char *text);
void put_json_text(FILE *out, const char *text);
