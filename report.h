// Rows as CSV or JSON, from one table of columns.
#pragma once

#include "tool/base/result.h"

#define CELL_BYTES 9216 // which holds the longest list of groups

// Raised when the columns change. New ones go at the end.
#define FORMAT_VERSION 3

typedef enum { REPORT_CSV, REPORT_TABLE, REPORT_JSON } ReportFormat;

typedef struct {
    char kernel[sizeof((Case){0}.kernel) + sizeof((Case){0}.entry)]; // with its entry
    Case request;
    Result result;
    uint64_t source_hash, case_id;
    uint64_t calls; // in a workload; otherwise 0
    // Under --tune: the configuration, as NAME=VALUE with spaces between, and the constraint.
    char tune[2048], where[512];
} Row;

// These three take CSV or JSON, and return a text for the caller to free. JSON's header is empty.
char *report_header(ReportFormat format);
char *report_row(ReportFormat format, const Row *row);
// What a row of an earlier version needs after its last cell to have every column, with no line
// end.
char *report_padding(ReportFormat format, int version);

// One cell, in `text`, which is returned. `digits` is for a figure; 0 keeps its usual number.
const char *report_cell(char text[CELL_BYTES], const Row *row, const char *name, int digits);

// A column's place in the CSV, from 0, or -1.
int report_column_index(const char *name);
const char *report_column_name(int index);
bool report_column_is_number(int index); // false past the last
// How many columns a version from 1 to FORMAT_VERSION has.
int report_column_count(int version);

// As --epilogue takes it, but empty for none.
const char *epilogue_name(Epilogue epilogue);
