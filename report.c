#include "report.h"

#include "lib/base/version.h"
#include "tool/base/watch.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

// Raised when the columns change. New ones go at the end.
#define FORMAT_VERSION 2
#define CELL_BYTES 4096

// A row, with the cells that it does not hold as they are printed.
typedef struct {
    Row row;
    const char *dtype, *out, *layout, *op, *status, *init, *verify, *cache, *version, *power,
        *order;
    char tile[40], block[40], grid[40], host[256], defines[sizeof((Case){0}.defines)];
    char includes[CELL_BYTES], arguments[CELL_BYTES];
    double smem, format, ld[OPERAND_COUNT], stride[OPERAND_COUNT], offset[OPERAND_COUNT];
} Cells;

typedef enum {
    KIND_TEXT,   // an array of char
    KIND_NAME,   // a pointer to a text
    KIND_HASH,   // 64 bits, as a text
    KIND_WHOLE,  // 64 bits, never negative
    KIND_FIGURE, // a double, to `digits` significant digits
    KIND_EXACT,  // a double that must read back the same
} Kind;

typedef struct {
    const char *name;
    size_t offset; // in Cells
    Kind kind;
    int digits;
} Column;

#define COLUMN(name, kind, member)                                                                 \
    { name, offsetof(Cells, member), KIND_##kind, 0 }
#define FIGURE(member, digits)                                                                     \
    { #member, offsetof(Cells, row.result.member), KIND_FIGURE, digits }

static const Column columns[] = {
    COLUMN("kernel", TEXT, row.kernel),
    COLUMN("dtype", NAME, dtype),
    COLUMN("m", WHOLE, row.request.problem.m),
    COLUMN("n", WHOLE, row.request.problem.n),
    COLUMN("k", WHOLE, row.request.problem.k),
    COLUMN("tile", TEXT, tile),
    COLUMN("status", NAME, status),
    FIGURE(time_us, 5),
    FIGURE(gflops, 5),
    FIGURE(pct_peak, 3),
    FIGURE(vs_cublas, 4),
    COLUMN("op", NAME, op),
    COLUMN("out", NAME, out),
    COLUMN("layout", NAME, layout),
    COLUMN("batch", WHOLE, row.request.problem.batch),
    COLUMN("chosen", TEXT, row.result.chosen),
    FIGURE(cublas_us, 5),
    FIGURE(gbps, 4),
    FIGURE(pct_roofline, 3),
    FIGURE(noise_pct, 2),
    FIGURE(error, 3),
    COLUMN("fault", TEXT, row.result.fault),
    COLUMN("detail", TEXT, row.result.detail),
    FIGURE(peak_gflops, 5),
    FIGURE(peak_gbps, 4),
    FIGURE(clock_mhz, 4),
    COLUMN("throttling", TEXT, row.result.throttling),
    COLUMN("init", NAME, init),
    COLUMN("seed", WHOLE, row.request.seed),
    COLUMN("alpha", EXACT, row.request.problem.alpha),
    COLUMN("beta", EXACT, row.request.problem.beta),
    COLUMN("cache", NAME, cache),
    COLUMN("device", TEXT, row.result.device.name),
    COLUMN("uuid", TEXT, row.result.device.uuid),
    COLUMN("host", TEXT, host),
    COLUMN("driver", TEXT, row.result.device.driver_version),
    COLUMN("cublas_version", TEXT, row.result.device.cublas_version),
    COLUMN("version", NAME, version),
    COLUMN("tag", TEXT, row.request.tag),
    FIGURE(rms_error, 3),
    FIGURE(cublas_rms_error, 3),
    COLUMN("products", TEXT, row.result.products),
    COLUMN("timing", TEXT, row.result.timing),
    COLUMN("verify", NAME, verify),
    COLUMN("seconds", EXACT, row.request.seconds),
    COLUMN("args", TEXT, row.result.launch.args),
    COLUMN("block", TEXT, block),
    COLUMN("grid", TEXT, grid),
    COLUMN("smem", EXACT, smem),
    COLUMN("defines", TEXT, defines),
    COLUMN("source_hash", HASH, row.source_hash),
    COLUMN("case_id", HASH, row.case_id),
    COLUMN("format", EXACT, format),
    COLUMN("limits", TEXT, row.result.limits),
    COLUMN("disturbed", TEXT, row.result.disturbed),
    COLUMN("power", NAME, power),
    FIGURE(watts, 3),
    FIGURE(gflops_per_watt, 4),
    COLUMN("order", NAME, order),
    COLUMN("lda", EXACT, ld[OPERAND_A]),
    COLUMN("ldb", EXACT, ld[OPERAND_B]),
    COLUMN("ldc", EXACT, ld[OPERAND_C]),
    COLUMN("stride_a", EXACT, stride[OPERAND_A]),
    COLUMN("stride_b", EXACT, stride[OPERAND_B]),
    COLUMN("stride_c", EXACT, stride[OPERAND_C]),
    COLUMN("offset_a", EXACT, offset[OPERAND_A]),
    COLUMN("offset_b", EXACT, offset[OPERAND_B]),
    COLUMN("offset_c", EXACT, offset[OPERAND_C]),
    COLUMN("input_a", TEXT, row.request.input_paths[OPERAND_A]),
    COLUMN("input_b", TEXT, row.request.input_paths[OPERAND_B]),
    COLUMN("includes", TEXT, includes),
    COLUMN("arguments", TEXT, arguments),
};

enum { COLUMN_COUNT = COUNT_OF(columns) };

int report_column_index(const char *name) {
    for (int i = 0; i < COLUMN_COUNT; i++)
        if (!strcmp(columns[i].name, name))
            return i;
    return -1;
}

// As the options take them. A side of 0 ends the text.
static void format_sides(char text[40], unsigned first, unsigned second, unsigned third) {
    const unsigned sides[] = {first, second, third};
    for (int i = 0; i < 3 && sides[i]; i++)
        text_append(text, 40, "%s%u", i ? "x" : "", sides[i]);
}

static void format_launch(Cells *cells, const UserLaunch *launch) {
    static const char *const rules[] = {"", "cols", "rows", "flat", ""};
    const Dim block = launch->block, grid = launch->grid;
    format_sides(cells->block, block.x, block.y, block.z > 1 ? block.z : 0);
    TEXT_SET(cells->grid, "%s", rules[launch->grid_rule]);
    if (launch->grid_rule == GRID_NUMBERS)
        format_sides(cells->grid, grid.x, grid.y, grid.z > 1 ? grid.z : 0);
    cells->smem = block.x ? (double)launch->shared_bytes : NAN;
}

static void format_storage(Cells *cells, const Problem *problem) {
    cells->order = problem->column_major ? "col" : "row";
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Storage storage = problem->storage[operand];
        cells->ld[operand] = storage.ld ? (double)storage.ld : NAN;
        cells->stride[operand] = storage.shared ? 0 : storage.stride ? (double)storage.stride : NAN;
        cells->offset[operand] = storage.offset;
    }
}

// As a shell, or a line of cases, would take it.
static void append_word(char text[CELL_BYTES], const char *word, size_t length) {
    const bool quoted = !length || strcspn(word, " \t\r\n'\"\\#$&;|<>()*?`") < length;
    text_append(text, CELL_BYTES, "%s%s", *text ? " " : "", quoted ? "'" : "");
    for (size_t i = 0; i < length; i++)
        text_append(text, CELL_BYTES, word[i] == '\'' ? "'\\%c'" : "%c", word[i]);
    text_append(text, CELL_BYTES, "%s", quoted ? "'" : "");
}

static void format_words(Cells *cells, const Case *request) {
    for (const char *line = request->includes; *line; line += strcspn(line, "\n") + 1)
        append_word(cells->includes, line, strcspn(line, "\n"));
    const char *word = request->arguments;
    for (int i = 0; i < request->argument_count; i++, word += strlen(word) + 1)
        append_word(cells->arguments, word, strlen(word));
}

static Cells make_cells(const Row *row) {
    static const char *const verifiers[] = {"auto", "cpu", "off"};
    const Case *request = &row->request;
    const Tile tile = row->result.tile;
    Cells cells = {.row = *row,
                   .dtype = type_name(request->problem.type),
                   .out = type_name(request->problem.out),
                   .layout = problem_layout(&request->problem),
                   .op = request->problem.op == OP_ADD ? "add" : "gemm",
                   .status = status_name(row->result.status),
                   .init = pattern_name(request->init),
                   .verify = verifiers[request->verify],
                   .cache = request->cache == CACHE_WARM ? "warm" : "cold",
                   .power = request->power == POWER_SUSTAINED ? "sustained" : "burst",
                   .version = GEMMBENCH_VERSION,
                   .format = FORMAT_VERSION};
    format_sides(cells.tile, tile.m, tile.n, tile.k);
    format_launch(&cells, &row->result.launch);
    format_storage(&cells, &request->problem);
    format_words(&cells, request);
    gethostname(cells.host, sizeof cells.host - 1);
    for (const char *at = request->defines; *at && at[1]; at++)
        TEXT_APPEND(cells.defines, "%c", *at == '\n' ? ' ' : *at);
    return cells;
}

// Without an exponent wherever that is readable, and never rounding away a whole digit.
static void format_figure(char *text, double value, int digits) {
    const double size = fabs(value);
    if (size >= 1e-3 && size < 1e12)
        text_set(text, CELL_BYTES, "%.*f", MAX(digits - 1 - (int)floor(log10(size)), 0), value);
    else if (!isnan(value))
        text_set(text, CELL_BYTES, "%.*g", digits, value);
}

static void format_exact(char *text, double value) {
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        text_set(text, CELL_BYTES, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            return;
    }
}

static void format_cell(char text[CELL_BYTES], const Cells *cells, const Column *column) {
    const void *member = (const char *)cells + column->offset;
    *text = '\0';
    switch (column->kind) {
    case KIND_TEXT:
        text_set(text, CELL_BYTES, "%s", (const char *)member);
        break;
    case KIND_NAME:
        text_set(text, CELL_BYTES, "%s", *(const char *const *)member);
        break;
    case KIND_HASH:
        text_set(text, CELL_BYTES, "%016" PRIx64, *(const uint64_t *)member);
        break;
    case KIND_WHOLE:
        text_set(text, CELL_BYTES, "%" PRIu64, *(const uint64_t *)member);
        break;
    case KIND_FIGURE:
        format_figure(text, *(const double *)member, column->digits);
        break;
    case KIND_EXACT:
        format_exact(text, *(const double *)member);
        break;
    }
}

static bool is_number(const Column *column) {
    return column->kind >= KIND_WHOLE;
}

// A spreadsheet would run a text that starts like a formula, so an apostrophe goes first. One that
// starts with an apostrophe gets another, so that a reader can always take one off.
static void put_csv_text(FILE *out, const char *text) {
    const bool quoted = strpbrk(text, ",;\"\t\r\n");
    fputs(quoted ? "\"" : "", out);
    fputs(*text && strchr("=+-@\t\r'", *text) ? "'" : "", out);
    for (; *text; text++)
        fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
    fputs(quoted ? "\"" : "", out);
}

// JSON must be UTF-8, which a file's name or a text that was cut short need not be.
static void put_json_text(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        const int length = mblen((const char *)at, strlen((const char *)at));
        if (length == 1)
            fprintf(out, *at < ' ' ? "\\u%04x" : *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        else
            fprintf(out, length < 0 ? "\\ufffd" : "%.*s", length, at);
        at += abs(length);
    }
    fputc('"', out);
}

static void put_record(FILE *out, const Cells *cells, bool is_json) {
    for (int i = 0; i < COLUMN_COUNT; i++) {
        char text[CELL_BYTES];
        format_cell(text, cells, &columns[i]);
        fputs(i ? "," : is_json ? "{" : "", out);
        if (is_json)
            fprintf(out, "\"%s\":", columns[i].name);
        if (!is_number(&columns[i]))
            (is_json ? put_json_text : put_csv_text)(out, text);
        else
            fputs(is_json && (!*text || strstr(text, "inf")) ? "null" : text, out);
    }
    fputs(is_json ? "}\n" : "\n", out);
}

// --- The table: the problem in one cell, the columns that people read first, and a note. ---

// A negative width aligns to the left.
static const struct {
    const char *name;
    int width, digits;
} table_columns[] = {{"tile", -11, 0}, {"status", -9, 0},  {"time_us", 8, 4},
                     {"gflops", 8, 4}, {"pct_peak", 8, 3}, {"vs_cublas", 9, 3}};

// Names only what differs from the defaults.
static void format_problem(char text[CELL_BYTES], const Case *request) {
    const Problem *problem = &request->problem;
    const bool adds = problem->op == OP_ADD;
    text_set(text, CELL_BYTES, "%s%s", adds ? "add " : "", type_name(problem->type));
    if (problem->out != type_info(problem->type)->out)
        text_append(text, CELL_BYTES, ">%s", type_name(problem->out));
    text_append(text, CELL_BYTES, " %" PRId64 "x%" PRId64, problem->m, problem->n);
    if (!adds)
        text_append(text, CELL_BYTES, "x%" PRId64, problem->k);
    if (problem->a_transposed || problem->b_transposed)
        text_append(text, CELL_BYTES, " %s", problem_layout(problem));
    if (problem->batch > 1)
        text_append(text, CELL_BYTES, " batch %" PRId64, problem->batch);
    if (problem->alpha != 1)
        text_append(text, CELL_BYTES, " alpha %g", problem->alpha);
    if (problem->beta != 0)
        text_append(text, CELL_BYTES, " beta %g", problem->beta);
    if (request->init != PATTERN_UNIFORM)
        text_append(text, CELL_BYTES, " %s", pattern_name(request->init));
    if (request->cache == CACHE_WARM)
        text_append(text, CELL_BYTES, " warm");
}

void report_make_room(Report *report, const Row *row) {
    char problem[CELL_BYTES];
    format_problem(problem, &row->request);
    report->problem_width = MAX(report->problem_width, (int)strlen(problem));
    report->kernel_width = MAX(report->kernel_width, (int)strlen(row->kernel));
}

static void format_note(char text[CELL_BYTES], const Cells *cells) {
    const Result *result = &cells->row.result;
    char ran[80] = "", bandwidth[32] = "";
    if (*result->chosen && strcmp(result->chosen, cells->row.kernel) != 0)
        TEXT_SET(ran, "ran %s", result->chosen);
    if (cells->row.request.problem.op == OP_ADD && !isnan(result->gbps))
        TEXT_SET(bandwidth, "%.4g GB/s", result->gbps);
    const char *const parts[] = {
        bandwidth,     ran,           result->products, cells->defines, cells->row.request.tag,
        result->fault, result->detail};
    *text = '\0';
    for (int i = 0; i < (int)COUNT_OF(parts); i++)
        if (*parts[i])
            text_append(text, CELL_BYTES, "%s%s", *text ? "; " : "", parts[i]);
}

// With no cells, the header.
static void put_table_line(FILE *out, const Report *report, const Cells *cells) {
    char line[4 * CELL_BYTES], text[CELL_BYTES] = "problem";
    if (cells)
        format_problem(text, &cells->row.request);
    TEXT_SET(line, "%-*s  %-*s ", MAX(report->kernel_width, 6),
             cells ? cells->row.kernel : "kernel", MAX(report->problem_width, 7), text);
    for (int i = 0; i < (int)COUNT_OF(table_columns); i++) {
        Column column = columns[report_column_index(table_columns[i].name)];
        column.digits = table_columns[i].digits;
        if (cells)
            format_cell(text, cells, &column);
        TEXT_APPEND(line, " %*s", table_columns[i].width,
                    !cells  ? column.name
                    : *text ? text
                            : "-");
    }
    if (cells)
        format_note(text, cells);
    if (cells && *text)
        TEXT_APPEND(line, "  %s", text);
    for (const char *at = line; *at; at++)
        fputc(iscntrl((unsigned char)*at) ? ' ' : *at, out);
    fputc('\n', out);
}

static char *render(const Report *report, const Cells *cells) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        machine_failed("out of host memory");
    if (report->format == REPORT_TABLE)
        put_table_line(out, report, cells);
    else if (cells)
        put_record(out, cells, report->format == REPORT_JSON);
    else if (report->format == REPORT_CSV)
        for (int i = 0; i < COLUMN_COUNT; i++)
            fprintf(out, "%s%c", columns[i].name, i + 1 < COLUMN_COUNT ? ',' : '\n');
    if (fclose(out))
        machine_failed("out of host memory");
    return text;
}

char *report_header(const Report *report) {
    return render(report, NULL);
}

char *report_row(const Report *report, const Row *row) {
    const Cells cells = make_cells(row);
    return render(report, &cells);
}
