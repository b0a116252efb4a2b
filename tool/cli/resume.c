#include "tool/cli/resume.h"

#include "tool/cli/values.h"

#include <stdlib.h>

#define ID_DIGITS 16

typedef struct {
    const char *start, *end;
} Span;

static size_t span_size(Span span) {
    return span.end - span.start;
}

// The first `mark` outside CSV's quotes, or the end.
static const char *find_unquoted(Span span, char mark) {
    bool quoted = false;
    for (; span.start < span.end && (quoted || *span.start != mark); span.start++)
        quoted ^= *span.start == '"';
    return span.start;
}

static Span csv_cell(Span row, const char *column) {
    for (int i = report_column_index(column); i > 0 && row.start < row.end; i--)
        row.start = MIN(find_unquoted(row, ',') + 1, row.end);
    return (Span){row.start, find_unquoted(row, ',')};
}

// Quotes inside a JSON string are escaped, so no text of a user's can pass for the key.
static Span json_cell(Span row, const char *column) {
    char key[32];
    TEXT_SET(key, "\"%s\":\"", column);
    const char *found = memmem(row.start, span_size(row), key, strlen(key));
    row.start = found ? found + strlen(key) : row.end;
    const char *quote = memchr(row.start, '"', span_size(row));
    return (Span){row.start, quote ? quote : row.start};
}

static bool read_row(Span row, ReportFormat format, Finished *finished) {
    Span (*const cell)(Span, const char *) = format == REPORT_CSV ? csv_cell : json_cell;
    const Span id = cell(row, "case_id"), status = cell(row, "status");
    char text[ID_DIGITS + 2], *end;
    TEXT_SET(text, "%.*s", (int)span_size(id), id.start);
    finished->case_id = strtoull(text, &end, 16);
    if (end != text + ID_DIGITS || *end)
        return false;
    TEXT_SET(text, "%.*s", (int)span_size(status), status.start);
    for (finished->status = 0; finished->status <= STATUS_SKIPPED; finished->status++)
        if (!strcmp(text, status_name(finished->status)))
            return true;
    return false;
}

static int compare_ids(const void *left, const void *right) {
    const uint64_t a = ((const Finished *)left)->case_id, b = ((const Finished *)right)->case_id;
    return (a > b) - (a < b);
}

// Whether the text starts as the lead does, as far as either goes.
static bool agrees(Span text, const char *lead) {
    return !memcmp(text.start, lead, MIN(span_size(text), strlen(lead)));
}

// Whether a line ends as a row does, in its case_id and its format. What a kill leaves has no such
// line; what follows a stray quote has, and must not be dropped.
static bool holds_row_end(Span text) {
    for (const char *at = text.start; at + ID_DIGITS + 4 <= text.end; at++)
        if (*at == ',' && at[ID_DIGITS + 1] == ',' && at[ID_DIGITS + 3] == '\n')
            return true;
    return false;
}

bool resume_read(const char *text, size_t size, ReportFormat format, List *finished, size_t *whole,
                 Reason *why) {
    char *header = report_header(&(Report){.format = format});
    const char *lead = format == REPORT_CSV ? header : "{\"kernel\":\"";
    Span rest = {text, text + size};
    bool read = agrees(rest, lead) ||
                refuse(why,
                       "it does not start as this version's %s does; if another program "
                       "saved it, or --format differs, write to a new file",
                       format == REPORT_CSV ? "CSV" : "JSON");
    for (int number = 1; read; number++) {
        const char *end = format == REPORT_CSV ? find_unquoted(rest, '\n')
                                               : memchr(rest.start, '\n', span_size(rest));
        if (!end || end == rest.end)
            break;
        const Span row = {rest.start, end};
        // Files that were joined hold several headers.
        if (span_size(row) && !(format == REPORT_CSV && agrees(row, header))) {
            Finished *added = &LIST_ADD(finished, Finished);
            *added = (Finished){.start = row.start - text, .end = end + 1 - text};
            read = read_row(row, format, added) ||
                   refuse(why, "row %d has no case_id or no status", number);
        }
        rest.start = end + 1;
    }
    free(header);
    if (read && holds_row_end(rest))
        read = refuse(why, "a quote is not closed, %zu bytes in or later", rest.start - text);
    *whole = rest.start - text;
    if (finished->count)
        qsort(finished->items, finished->count, sizeof(Finished), compare_ids);
    return read;
}

Finished *resume_claim(List *finished, uint64_t case_id) {
    Finished *rows = finished->items;
    // The first row that is past the claimed ones of this case.
    int low = 0, high = finished->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (rows[middle].case_id < case_id ||
            (rows[middle].case_id == case_id && rows[middle].claimed))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == finished->count || rows[low].case_id != case_id)
        return NULL;
    rows[low].claimed = true;
    return &rows[low];
}
