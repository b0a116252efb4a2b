#include "report.h"

#include "lib/base/text.h"
#include "lib/base/version.h"
#include "tool/base/watch.h"
#include "tool/cli/quoting.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// A row, with the cells that it does not hold as they are printed.
typedef struct {
    Row row;
    const char *dtype, *out, *layout, *op, *status, *init, *verify, *cache, *version, *power,
        *epilogue, *order, *scales, *round, *sum;
    char tile[40], block[40], grid[40], host[256], defines[sizeof((Case){0}.defines)];
    char includes[CELL_BYTES], arguments[CELL_BYTES], groups[CELL_BYTES], input_hash[17], as[16];
    double part, parts, calls;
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
    COLUMN("input_hash", TEXT, input_hash),
    COLUMN("includes", TEXT, includes),
    COLUMN("arguments", TEXT, arguments),
    COLUMN("epilogue", NAME, epilogue),
    COLUMN("part", EXACT, part),
    COLUMN("parts", EXACT, parts),
    COLUMN("calls", EXACT, calls),
    COLUMN("order", NAME, order),
    COLUMN("alpha_imag", EXACT, row.request.problem.alpha_imag),
    COLUMN("beta_imag", EXACT, row.request.problem.beta_imag),
    COLUMN("groups", TEXT, groups),
    COLUMN("scales", NAME, scales),
    COLUMN("as", TEXT, as),
    COLUMN("tune", TEXT, row.tune),
    COLUMN("where", TEXT, row.where),
    COLUMN("round", NAME, round),
    FIGURE(predicted_us, 4),
    // --resume knows by this cell that a last row with no line end is whole.
    COLUMN("sum", NAME, sum),
};

enum { COLUMN_COUNT = COUNT_OF(columns) };

int report_column_index(const char *name) {
    for (int i = 0; i < COLUMN_COUNT; i++)
        if (!strcmp(columns[i].name, name))
            return i;
    return -1;
}

const char *report_column_name(int index) {
    return columns[index].name;
}

int report_column_count(int version) {
    static const char *const last_columns[FORMAT_VERSION] = {"format", "order", "sum"};
    return report_column_index(last_columns[version - 1]) + 1;
}

const char *epilogue_name(Epilogue epilogue) {
    static const char *const names[] = {"", "bias", "bias-relu", "bias-gelu"};
    return names[epilogue];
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

static void format_words(Cells *cells, const Case *request) {
    for (const char *line = request->includes; *line; line += strcspn(line, "\n") + 1)
        append_word(cells->includes, line, strcspn(line, "\n"));
    const char *word = request->arguments;
    for (int i = 0; i < request->argument_count; i++, word += strlen(word) + 1)
        append_word(cells->arguments, word, strlen(word));
}

static void format_kinds(Cells *cells, const Case *request) {
    static const char *const scalings[] = {"", "row", "block"};
    const Problem *problem = &request->problem;
    cells->scales = scalings[problem->scaling];
    cells->sum = type_name(problem->narrow_sums ? TYPE_F16 : type_info(problem->type)->sum);
    bool is_listed = false;
    for (int i = 0; i < problem->groups; i++) {
        TEXT_APPEND(cells->groups, "%s%" PRId32, i ? "+" : "", request->group_sizes[i]);
        is_listed |= request->group_sizes[i];
    }
    if (problem->groups && !is_listed)
        TEXT_SET(cells->groups, "%d", problem->groups);
}

static Cells make_cells(const Row *row) {
    static const char *const verifiers[] = {"auto", "cpu", "off"};
    static const char *const rounds[] = {"", "heat", "final"};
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
                   .epilogue = epilogue_name(request->problem.epilogue),
                   .round = rounds[request->round],
                   .version = GEMMBENCH_VERSION,
                   .part = request->part + 1,
                   .parts = MAX(row->result.parts, 1),
                   .calls = row->calls ? (double)row->calls : NAN,
                   .format = FORMAT_VERSION};
    format_sides(cells.tile, tile.m, tile.n, tile.k);
    format_launch(&cells, &row->result.launch);
    format_storage(&cells, &request->problem);
    format_words(&cells, request);
    format_kinds(&cells, request);
    if (request->input_hash)
        TEXT_SET(cells.input_hash, "%016" PRIx64, request->input_hash);
    if (request->imitated_arch)
        TEXT_SET(cells.as, "sm_%d", request->imitated_arch);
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

bool report_column_is_number(int index) {
    return index < COLUMN_COUNT && columns[index].kind >= KIND_WHOLE;
}

static void put_cells(FILE *out, const Cells *cells, int first, bool is_json) {
    for (int i = first; i < COLUMN_COUNT; i++) {
        char text[CELL_BYTES];
        format_cell(text, cells, &columns[i]);
        fputs(i ? "," : is_json ? "{" : "", out);
        if (is_json)
            fprintf(out, "\"%s\":", columns[i].name);
        if (!report_column_is_number(i))
            (is_json ? put_json_text : put_csv_text)(out, text);
        else
            fputs(is_json && (!*text || strstr(text, "inf")) ? "null" : text, out);
    }
}

static FILE *start_text(char **text, size_t *size) {
    FILE *out = open_memstream(text, size);
    if (!out)
        machine_failed("out of host memory");
    return out;
}

static void end_text(FILE *out) {
    if (fclose(out))
        machine_failed("out of host memory");
}

char *report_header(ReportFormat format) {
    char *text;
    size_t size;
    FILE *out = start_text(&text, &size);
    for (int i = 0; format == REPORT_CSV && i < COLUMN_COUNT; i++)
        fprintf(out, "%s%c", columns[i].name, i + 1 < COLUMN_COUNT ? ',' : '\n');
    end_text(out);
    return text;
}

char *report_row(ReportFormat format, const Row *row) {
    const Cells cells = make_cells(row);
    char *text;
    size_t size;
    FILE *out = start_text(&text, &size);
    put_cells(out, &cells, 0, format == REPORT_JSON);
    fputs(format == REPORT_JSON ? "}\n" : "\n", out);
    end_text(out);
    return text;
}

char *report_padding(ReportFormat format, int version) {
    Cells cells = make_cells(&(Row){.result = result_blank()});
    cells.power = ""; // format 1 did not control it
    cells.sum = "";
    char *text;
    size_t size;
    FILE *out = start_text(&text, &size);
    put_cells(out, &cells, report_column_count(version), format == REPORT_JSON);
    end_text(out);
    return text;
}

const char *report_cell(char text[CELL_BYTES], const Row *row, const char *name, int digits) {
    const Cells cells = make_cells(row);
    Column column = columns[report_column_index(name)];
    column.digits = digits ? digits : column.digits;
    format_cell(text, &cells, &column);
    return text;
}
