// The cells of a table as people type them or spreadsheets save them.
#pragma once

#include "tool/cli/lines.h"

#define CELL_LIMIT 256

typedef struct {
    char text[LINE_LIMIT + 1];
    char *cells[CELL_LIMIT]; // into `text`, without quotes or the blanks around them
    int count;               // any past the limit are dropped
} Cells;

// A space as the delimiter stands for any run of blanks. False if the line ends inside quotes.
bool cells_split(Cells *cells, const char *line, char delimiter);

// Rewrites 4,096, 4.096, 4 096, 4096.0 and 4.096E+03 as 4096, and leaves anything else as it is. It
// refuses 4.000, which may be 4 or 4000, and so too 4,000 where a comma may be the decimal mark.
bool cell_make_whole(char *cell, bool has_decimal_commas, Reason *why);
