// Where the rows go. Each is written whole or not at all; a failure ends in machine_failed().
#pragma once

#include "tool/cli/resume.h"
#include "tool/cli/settings.h"

typedef struct {
    int file;
    const char *name;
    Report report;
    bool has_header;
    List finished; // of Finished: the rows that --resume found
} Output;

// False for a usage error, which leaves an existing file as it was.
bool output_open(Output *output, const Settings *settings, Reason *why);
void output_header(Output *output);
void output_row(Output *output, const Row *row);
// Takes the finished rows that are open out of the file, all at once or not at all.
void output_drop_open_rows(Output *output);
void output_close(Output *output);
