// Rows as CSV, JSON or a table, all from one table of columns.
#pragma once

#include "tool/base/result.h"

#include <stdio.h>

typedef enum { REPORT_CSV, REPORT_TABLE, REPORT_JSON } ReportFormat;

typedef struct {
    char kernel[sizeof((Case){0}.kernel) + sizeof((Case){0}.entry)]; // as it was asked for
    Case request;
    Result result;
    uint64_t source_hash, case_id;
} Row;

typedef struct {
    ReportFormat format;
    int kernel_width, problem_width; // of the table
} Report;

// Widens the table for a row to come: rows are printed as they end, so they cannot be aligned
// later.
void report_make_room(Report *report, const Row *row);

// Both return lines for the caller to free. JSON's header is empty.
char *report_header(const Report *report);
char *report_row(const Report *report, const Row *row);

// A column's place in the CSV, from 0, or -1.
int report_column_index(const char *name);
