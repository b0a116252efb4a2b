#include "tool/cli/resaved.h"

#include "tool/user/draft.h"

#include <stdlib.h>

typedef struct {
    char delimiter[2];
    int columns;
    bool has_points; // so a comma in a number is no decimal mark
} Dialect;

static bool holds(Span cell, const char *letters) {
    for (const char *at = cell.start; at < cell.end; at++)
        if (*at && strchr(letters, *at))
            return true;
    return false;
}

// Up to the last that is not empty.
static int count_filled(Span record, const char *delimiter) {
    int filled = 0;
    for (int i = 1; span_size(record); i++)
        filled = span_size(record_take_cell(&record, delimiter)) ? i : filled;
    return filled;
}

static bool find_delimiter(Span header, char delimiter[2]) {
    for (const char *mark = ",;\t"; *mark; mark++) {
        Span rest = header;
        delimiter[0] = *mark;
        if (span_is(record_take_cell(&rest, delimiter), report_column_name(0)))
            return true;
    }
    return false;
}

static bool has_points(Span text, const char *delimiter) {
    for (Span line_end; span_size(text);) {
        Span record = record_take(&text, REPORT_CSV, &line_end);
        for (int i = 0; span_size(record); i++)
            if (holds(record_take_cell(&record, delimiter), ".") && report_column_is_number(i))
                return true;
    }
    return false;
}

static void put_cell(FILE *out, Span cell, bool has_decimal_comma) {
    const char *quote = !has_decimal_comma && holds(cell, ",;\"\t\r\n") ? "\"" : "";
    fputs(quote, out);
    for (const char *at = cell.start; at < cell.end; at++)
        fputc(has_decimal_comma && *at == ',' ? '.' : *at, out);
    fputs(quote, out);
}

static void put_record(FILE *out, Span record, const Dialect *dialect) {
    const int count = MAX(count_filled(record, dialect->delimiter),
                          MIN(record_count_cells(record, dialect->delimiter), dialect->columns));
    const bool may_have_commas = *dialect->delimiter != ',' && !dialect->has_points;
    for (int i = 0; i < count; i++) {
        fputs(i ? "," : "", out);
        put_cell(out, record_take_cell(&record, dialect->delimiter),
                 may_have_commas && report_column_is_number(i));
    }
}

Blob resaved_restore(Span text) {
    Blob restored = {0};
    Dialect dialect = {0};
    Span line_end, rest = text = span_without_mark(text);
    const Span header = record_take(&rest, REPORT_CSV, &line_end);
    if (!find_delimiter(header, dialect.delimiter))
        return restored;
    dialect.columns = count_filled(header, dialect.delimiter);
    dialect.has_points = has_points(rest, dialect.delimiter);
    FILE *out = draft_open(&restored);
    while (span_size(text)) {
        const Span record = record_take(&text, REPORT_CSV, &line_end);
        if (!count_filled(record, dialect.delimiter))
            continue;
        put_record(out, record, &dialect);
        fwrite(line_end.start, 1, span_size(line_end), out);
    }
    fclose(out);
    return restored;
}
