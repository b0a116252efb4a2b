// Where the rows go. Each is written whole or not at all; a failure ends in machine_failed().
#pragma once

#include "lib/base/cache.h"
#include "tool/cli/resume.h"
#include "tool/cli/table.h"

typedef struct {
    int file;
    const char *name;
    ReportFormat format;
    Earlier earlier; // what --resume found
    Blob restored;   // if a spreadsheet has saved the file: what is to take its place
    bool is_torn;    // a line that was cut short follows that

    // A user's file settles its own names and sizes, so a table holds a case's rows until it ends.
    List held; // of Row
    TableWidths widths;
    bool has_table_header;
} Output;

// To stdout if there is no path. False for a usage error, which leaves an existing file as it was.
bool output_open(Output *output, const char *path, ReportFormat format, bool resumes, Reason *why);
// For each row to come, before output_begin(), so that a table is wide enough from its start.
void output_expect(Output *output, const Row *row);
void output_begin(Output *output);
// `replaced` is the earlier row of the same case and part, if it was skipped.
void output_row(Output *output, const Row *row, Finished *replaced);
void output_end_case(Output *output);
void output_close(Output *output);
