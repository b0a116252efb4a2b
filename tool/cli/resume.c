#include "tool/cli/resume.h"

#include "tool/base/watch.h"
#include "tool/cli/record.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#define HASH_DIGITS 16
#define JSON_LEAD "{\"kernel\":\""

typedef enum { LINE_BLANK, LINE_HEADER, LINE_ROW } LineKind;

typedef struct {
    Span text, end;
    LineKind kind;
    int version; // whose columns it has
} Line;

typedef struct {
    Span rest;
    ReportFormat format;
    char *header; // CSV's, with no line end
} Reader;

static Reader start_reading(const char *text, size_t size, ReportFormat format) {
    char *header = report_header(REPORT_CSV);
    header[strlen(header) - 1] = '\0';
    return (Reader){{text, text + size}, format, header};
}

static bool is_blank(Span text) {
    while (text.start < text.end && (*text.start == ' ' || *text.start == '\t'))
        text.start++;
    return !span_size(text);
}

// An absent count is 1.
static int read_count(Span cell) {
    char text[8];
    TEXT_SET(text, "%.*s", (int)span_size(cell), cell.start);
    return (int)MAX(strtol(text, NULL, 10), 1);
}

// The version, from `first` on, whose last column the line ends with; failing that, today's.
static int version_by_columns(Span text, ReportFormat format, int first) {
    for (int version = first; version < FORMAT_VERSION; version++)
        if (format == REPORT_CSV
                ? record_count_cells(text, ",") == report_column_count(version)
                : !record_has_key(text, report_column_name(report_column_count(version))))
            return version;
    return FORMAT_VERSION;
}

static bool is_header(const Reader *reader, Span text) {
    const size_t size = span_size(text);
    const int version = version_by_columns(text, REPORT_CSV, 1);
    return reader->format == REPORT_CSV && span_agrees(text, reader->header) &&
           size <= strlen(reader->header) && strchr(",", reader->header[size]) &&
           record_count_cells(text, ",") == report_column_count(version);
}

// Files that were joined hold several headers. An old row may have been given later columns.
static Line take_line(Reader *reader) {
    Line line = {.kind = LINE_ROW, .version = FORMAT_VERSION};
    line.text = span_without_mark(record_take(&reader->rest, reader->format, &line.end));
    const Span written_as = record_cell(line.text, reader->format, "format");
    if (is_blank(line.text))
        line.kind = LINE_BLANK;
    else if (is_header(reader, line.text))
        line.kind = LINE_HEADER;
    if (span_size(written_as))
        line.version = version_by_columns(line.text, reader->format, read_count(written_as));
    return line;
}

static bool read_hash(Span cell, uint64_t *hash) {
    char text[HASH_DIGITS + 2], *end;
    TEXT_SET(text, "%.*s", (int)span_size(cell), cell.start);
    *hash = strtoull(text, &end, 16);
    return end == text + HASH_DIGITS && !*end;
}

static double read_figure(Span cell) {
    char text[32], *end;
    TEXT_SET(text, "%.*s", (int)span_size(cell), cell.start);
    const double figure = strtod(text, &end);
    return end == text ? NAN : figure;
}

// `type` stays as it is if the cell names none.
static bool read_type(Span cell, Type *type) {
    for (Type each = 0; each < TYPE_COUNT; each++)
        if (span_is(cell, type_name(each))) {
            *type = each;
            return true;
        }
    return false;
}

static bool read_status(Span cell, Status *status) {
    for (*status = 0; *status <= STATUS_SKIPPED; ++*status)
        if (span_is(cell, status_name(*status)))
            return true;
    return false;
}

// A built-in kernel's name has no dot, and they all share one hash.
static void note_old_source(Span row, ReportFormat format, List *hashes) {
    const Span kernel = record_cell(row, format, "kernel");
    uint64_t hash;
    if (memchr(kernel.start, '.', span_size(kernel)) ||
        !read_hash(record_cell(row, format, "source_hash"), &hash))
        return;
    for (int i = 0; i < hashes->count; i++)
        if (LIST_AT(hashes, uint64_t, i) == hash)
            return;
    LIST_ADD(hashes, uint64_t) = hash;
}

static bool is_old(Line line, ReportFormat format) {
    return read_count(record_cell(line.text, format, "format")) < FORMAT_VERSION;
}

static bool add_row(Line line, ReportFormat format, size_t start, Earlier *earlier) {
    Finished *row = &LIST_ADD(&earlier->rows, Finished);
    *row = (Finished){.part = read_count(record_cell(line.text, format, "part")) - 1,
                      .parts = read_count(record_cell(line.text, format, "parts")),
                      .is_old = is_old(line, format),
                      .is_final = span_is(record_cell(line.text, format, "round"), "final"),
                      .time_us = read_figure(record_cell(line.text, format, "time_us")),
                      .cublas_us = read_figure(record_cell(line.text, format, "cublas_us")),
                      .vs_cublas = read_figure(record_cell(line.text, format, "vs_cublas")),
                      .start = start};
    read_type(record_cell(line.text, format, "dtype"), &row->type);
    read_type(record_cell(line.text, format, "out"), &row->out);
    if (row->is_old)
        note_old_source(line.text, format, &earlier->old_source_hashes);
    // A spreadsheet takes one id in a thousand for a number, and rounds it. That case runs again.
    const Span id = record_cell(line.text, format, "case_id");
    return (read_hash(id, &row->case_id) || !isnan(read_figure(id))) &&
           read_status(record_cell(line.text, format, "status"), &row->status);
}

// Whether a row stops before its end. In CSV, each version's last cell shows whether it is whole.
static bool is_short(Line line, ReportFormat format) {
    if (format == REPORT_JSON)
        return span_agrees(line.text, JSON_LEAD) && !record_is_closed(line.text);
    const int missing = report_column_count(line.version) - record_count_cells(line.text, ",");
    if (missing)
        return missing > 0;
    if (line.version == FORMAT_VERSION)
        return !is_old(line, format) &&
               !read_type(record_cell(line.text, format, "sum"), &(Type){0});
    return line.version == 2 && span_size(record_cell(line.text, format, "order")) < strlen("row");
}

// A stray quote makes whole rows look like one cell that was cut short. They show in a row's two
// hashes, with no quote after them or with a line end after them.
static bool hides_rows(Span csv) {
    char *text = memcpy(allocate(span_size(csv) + 1), csv.start, span_size(csv));
    bool quoted = false;
    for (const char *at = text; *at; at++)
        quoted ^= *at == '"';
    regex_t ending;
    if (regcomp(&ending, ",[0-9a-f]{16},[0-9a-f]{16},([^\"]*$|[^\r\n]*[\r\n])",
                REG_EXTENDED | REG_NOSUB))
        machine_failed("out of host memory");
    const bool hides = quoted && !regexec(&ending, text, 0, NULL, 0);
    regfree(&ending);
    free(text);
    return hides;
}

static bool check_start(Reader reader, Reason *why) {
    const Line first = take_line(&reader);
    const bool is_csv = reader.format == REPORT_CSV;
    const bool is_torn_header = !span_size(first.end) &&
                                span_size(first.text) < strlen(reader.header) &&
                                span_agrees(first.text, reader.header);
    return (is_csv ? first.kind == LINE_HEADER || is_torn_header
                   : span_agrees(first.text, JSON_LEAD)) ||
           refuse(why,
                  "it does not start as gemmbench's %s does; if its columns were changed, a later "
                  "version wrote it, or --format differs, write to a new file",
                  is_csv ? "CSV" : "JSON");
}

static bool read_lines(Reader reader, Earlier *earlier, Reason *why) {
    const char *const text = reader.rest.start;
    const ReportFormat format = reader.format;
    for (int number = 1; span_size(reader.rest); number++) {
        const size_t start = reader.rest.start - text;
        const Line line = take_line(&reader);
        const bool is_ended = span_size(line.end);
        if (line.kind == LINE_ROW && is_short(line, format) && !is_ended)
            return format == REPORT_JSON || !hides_rows(line.text) ||
                   refuse(why, "a quote in row %d is not closed", number);
        if (line.kind == LINE_ROW && format == REPORT_CSV &&
            record_count_cells(line.text, ",") != report_column_count(line.version))
            return refuse(why, "row %d has the wrong number of cells, or a stray quote", number);
        if (line.kind == LINE_ROW && !add_row(line, format, start, earlier))
            return refuse(why, "row %d has no case_id or no status", number);
        if (is_ended)
            earlier->line_end = span_size(line.end) == 2  ? "\r\n"
                                : *line.end.start == '\r' ? "\r"
                                                          : "\n";
        earlier->has_header |= line.kind == LINE_HEADER;
        earlier->lacks_new_columns |= line.version < FORMAT_VERSION;
        earlier->lacks_line_end = !is_ended && span_size(line.text);
        earlier->whole = reader.rest.start - text;
    }
    return true;
}

static int compare_cases(const void *left, const void *right) {
    const Finished *a = left, *b = right;
    if (a->case_id != b->case_id)
        return a->case_id < b->case_id ? -1 : 1;
    return (a->part > b->part) - (a->part < b->part);
}

bool resume_read(const char *text, size_t size, ReportFormat format, Earlier *earlier,
                 Reason *why) {
    const Reader reader = start_reading(text, size, format);
    *earlier = (Earlier){.line_end = "\n"};
    const bool read = check_start(reader, why) && read_lines(reader, earlier, why);
    free(reader.header);
    if (earlier->rows.count)
        qsort(earlier->rows.items, earlier->rows.count, sizeof(Finished), compare_cases);
    return read;
}

// The first row of the case, from this part on, that is past the part's claimed rows.
static Finished *find_row(const List *list, uint64_t case_id, int part) {
    Finished *rows = list->items;
    int low = 0, high = list->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        const int order =
            compare_cases(&rows[middle], &(Finished){.case_id = case_id, .part = part});
        if (order < 0 || (order == 0 && rows[middle].claimed))
            low = middle + 1;
        else
            high = middle;
    }
    return low < list->count && rows[low].case_id == case_id ? &rows[low] : NULL;
}

Finished *resume_claim(Earlier *earlier, uint64_t case_id) {
    Finished *first = NULL, **link = &first;
    int part = 0;
    for (Finished *row; (row = find_row(&earlier->rows, case_id, part));) {
        part = row->part;
        if (row->claimed)
            continue;
        row->claimed = true;
        *link = row;
        link = &row->next;
        part++;
    }
    return first;
}

static void put_line(FILE *out, const Reader *reader, Line line, char *const *paddings) {
    const bool lacks_columns = line.version < FORMAT_VERSION;
    const char *cut = line.text.end;
    if (lacks_columns && reader->format == REPORT_JSON)
        cut = memrchr(line.text.start, '}', span_size(line.text)) ?: cut;
    fwrite(line.text.start, 1, cut - line.text.start, out);
    if (lacks_columns)
        fputs(line.kind == LINE_HEADER ? reader->header + span_size(line.text)
                                       : paddings[line.version],
              out);
    fwrite(cut, 1, line.end.end - cut, out);
}

char *resume_rewrite(const char *text, ReportFormat format, Earlier *earlier, size_t *size) {
    bool *is_open = allocate(earlier->whole + 1); // by where a row starts
    for (int i = 0; i < earlier->rows.count; i++) {
        Finished *row = &LIST_AT(&earlier->rows, Finished, i);
        if (row->is_open)
            is_open[row->start] = true;
        row->is_open = false;
    }
    char *rewritten = NULL, *paddings[FORMAT_VERSION] = {0};
    for (int version = 1; version < FORMAT_VERSION; version++)
        paddings[version] = report_padding(format, version);
    FILE *out = open_memstream(&rewritten, size);
    if (!out)
        machine_failed("out of host memory");
    Reader reader = start_reading(text, earlier->whole, format);
    while (span_size(reader.rest)) {
        const bool is_kept = !is_open[reader.rest.start - text];
        const Line line = take_line(&reader);
        if (is_kept)
            put_line(out, &reader, line, paddings);
        if (is_kept && !span_size(line.end))
            fputs(earlier->line_end, out);
    }
    if (fclose(out))
        machine_failed("out of host memory");
    earlier->lacks_new_columns = earlier->lacks_line_end = false;
    free(reader.header);
    for (int version = 1; version < FORMAT_VERSION; version++)
        free(paddings[version]);
    free(is_open);
    return rewritten;
}

void resume_free(Earlier *earlier) {
    free(earlier->rows.items);
    free(earlier->old_source_hashes.items);
}
