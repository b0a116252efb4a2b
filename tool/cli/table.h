// --format table: the problem in one cell, the columns that people read first, and a note.
#pragma once

#include "report.h"

// Of the two columns that have no fixed width.
typedef struct {
    int kernel, problem;
} TableWidths;

// Makes room for a row to come, and tells whether that changed anything.
bool table_widen(TableWidths *widths, const Row *row);
// Both return a line for the caller to free.
char *table_header(TableWidths widths);
char *table_row(TableWidths widths, const Row *row);

// The problem in a few words, which name only what differs from the defaults.
void describe_problem(char text[CELL_BYTES], const Row *row);
