// Finds the records and cells of CSV or JSON lines as report.c writes them, with any line ends.
#pragma once

#include "report.h"

typedef struct {
    const char *start, *end;
} Span;

static inline size_t span_size(Span span) {
    return span.end - span.start;
}

// Whether the text starts as the lead does, as far as either goes.
bool span_agrees(Span text, const char *lead);
bool span_is(Span span, const char *text);
// Without a byte order mark, which `cat` may leave at the start of any line.
Span span_without_mark(Span text);

// Takes a record off the front of the text, and then its line end, which is empty if there is none.
Span record_take(Span *text, ReportFormat format, Span *line_end);
int record_count_cells(Span csv, const char *delimiter);
// Takes a cell and its delimiter off the front of a CSV record. Quotes inside it stay doubled.
Span record_take_cell(Span *csv, const char *delimiter);
// A cell's text without its quotes. It is empty if there is no such cell.
Span record_cell(Span record, ReportFormat format, const char *column);
bool record_has_key(Span json, const char *column);
// Whether a JSON object ends within the text.
bool record_is_closed(Span json);
