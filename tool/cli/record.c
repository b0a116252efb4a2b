#include "tool/cli/record.h"

#include "tool/cli/lines.h"

bool span_agrees(Span text, const char *lead) {
    return !memcmp(text.start, lead, MIN(span_size(text), strlen(lead)));
}

bool span_is(Span span, const char *text) {
    return span_size(span) == strlen(text) && span_agrees(span, text);
}

Span span_without_mark(Span text) {
    if (span_size(text) >= strlen(BYTE_ORDER_MARK) && span_agrees(text, BYTE_ORDER_MARK))
        text.start += strlen(BYTE_ORDER_MARK);
    return text;
}

// The first of the marks, or the end. In CSV, one between quotes does not count.
static const char *find_mark(Span span, ReportFormat format, const char *marks) {
    for (bool quoted = false; span.start < span.end; span.start++) {
        if (!quoted && *span.start && strchr(marks, *span.start))
            break;
        quoted ^= format == REPORT_CSV && *span.start == '"';
    }
    return span.start;
}

Span record_take(Span *text, ReportFormat format, Span *line_end) {
    const Span record = {text->start, find_mark(*text, format, "\r\n")};
    text->start = record.end;
    if (text->start < text->end && *text->start == '\r')
        text->start++;
    if (text->start < text->end && *text->start == '\n')
        text->start++;
    *line_end = (Span){record.end, text->start};
    return record;
}

int record_count_cells(Span csv, const char *delimiter) {
    int count = 1;
    for (; (csv.start = find_mark(csv, REPORT_CSV, delimiter)) < csv.end; csv.start++)
        count++;
    return count;
}

static Span unquoted(Span cell) {
    const bool is_quoted = span_size(cell) >= 2 && *cell.start == '"' && cell.end[-1] == '"';
    return (Span){cell.start + is_quoted, cell.end - is_quoted};
}

Span record_take_cell(Span *csv, const char *delimiter) {
    const Span cell = {csv->start, find_mark(*csv, REPORT_CSV, delimiter)};
    csv->start = cell.end + (cell.end < csv->end);
    return unquoted(cell);
}

static Span csv_cell(Span row, const char *column) {
    for (int i = report_column_index(column); i > 0; i--)
        record_take_cell(&row, ",");
    return record_take_cell(&row, ",");
}

// Quotes inside a JSON string are escaped, so no text of a user's can pass for the key.
static Span json_cell(Span row, const char *column) {
    char key[32];
    TEXT_SET(key, "\"%s\":", column);
    const char *found = memmem(row.start, span_size(row), key, strlen(key));
    row.start = found ? found + strlen(key) : row.end;
    return (Span){row.start, find_mark(row, REPORT_JSON, ",}")};
}

Span record_cell(Span record, ReportFormat format, const char *column) {
    return format == REPORT_CSV ? csv_cell(record, column) : unquoted(json_cell(record, column));
}

bool record_has_key(Span json, const char *column) {
    return span_size(json_cell(json, column));
}

bool record_is_closed(Span json) {
    bool quoted = false, escaped = false;
    for (const char *at = json.start; at < json.end; at++) {
        if (!quoted && *at == '}')
            return true;
        quoted ^= *at == '"' && !escaped;
        escaped = *at == '\\' && !escaped;
    }
    return false;
}
