// A table of shapes: m, n and k, with optional further columns.
#pragma once

#include "tool/cli/cells.h"
#include "tool/cli/product.h"
#include "tool/cli/settings.h"

// It starts zeroed, but for `defaults`.
typedef struct {
    const Settings *defaults; // for what the table has no column or an empty cell for
    bool has_started;         // a line that is no comment has been seen
    char delimiter;           // 0 until there is a header
    int width;
    int columns[CELL_LIMIT]; // what each holds
    char ignored[256];       // the names of those that are not understood
    Cells cells;
} Shapes;

// Takes one line. The product's `calls` is 0 if it is a header, a title or the like.
bool shapes_read_line(Shapes *shapes, Lines *lines, Product *product, Reason *why);
