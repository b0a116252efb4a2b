#include "tool/cli/table.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"

#include <inttypes.h>

#define LINE_BYTES ((size_t)4 * CELL_BYTES)
#define LONGEST_GROUPS 24

// A negative width aligns to the left.
static const struct {
    const char *name;
    int width, digits;
} columns[] = {{"tile", -11, 0}, {"status", -9, 0},  {"time_us", 8, 4},
               {"gflops", 8, 4}, {"pct_peak", 8, 3}, {"vs_cublas", 9, 3}};

static void append_storage(char text[CELL_BYTES], const Problem *problem) {
    if (problem->column_major)
        text_append(text, CELL_BYTES, " col");
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Storage storage = problem->storage[operand];
        const char name = "abc"[operand];
        if (storage.ld)
            text_append(text, CELL_BYTES, " ld%c %" PRId64, name, storage.ld);
        if (storage.stride || storage.shared)
            text_append(text, CELL_BYTES, " stride-%c %" PRId64, name,
                        problem_matrix(problem, operand).stride);
        if (storage.offset)
            text_append(text, CELL_BYTES, " offset-%c %d", name, storage.offset);
    }
}

static void append_kinds(char text[CELL_BYTES], const Row *row) {
    const Problem *problem = &row->request.problem;
    char cell[CELL_BYTES];
    if (problem->groups && strlen(report_cell(cell, row, "groups", 0)) > LONGEST_GROUPS)
        text_append(text, CELL_BYTES, " groups %.*s...", LONGEST_GROUPS, cell);
    else if (problem->groups)
        text_append(text, CELL_BYTES, " groups %s", cell);
    if (problem->scaling)
        text_append(text, CELL_BYTES, " scales %s", report_cell(cell, row, "scales", 0));
    if (problem->narrow_sums)
        text_append(text, CELL_BYTES, " sum f16");
}

static void append_scalar(char text[CELL_BYTES], const char *name, double real, double imaginary,
                          double usual) {
    if (real != usual || imaginary != 0)
        text_append(text, CELL_BYTES, " %s %g", name, real);
    if (imaginary != 0)
        text_append(text, CELL_BYTES, "%+gi", imaginary);
}

void describe_problem(char text[CELL_BYTES], const Row *row) {
    const Case *request = &row->request;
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
    append_storage(text, problem);
    append_kinds(text, row);
    append_scalar(text, "alpha", problem->alpha, problem->alpha_imag, 1);
    append_scalar(text, "beta", problem->beta, problem->beta_imag, 0);
    if (problem->epilogue)
        text_append(text, CELL_BYTES, " %s", epilogue_name(problem->epilogue));
    if (request->init != PATTERN_UNIFORM)
        text_append(text, CELL_BYTES, " %s", pattern_name(request->init));
    if (request->cache == CACHE_WARM)
        text_append(text, CELL_BYTES, " warm");
    if (request->power == POWER_SUSTAINED)
        text_append(text, CELL_BYTES, " sustained");
    if (request->imitated_arch)
        text_append(text, CELL_BYTES, " as sm_%d", request->imitated_arch);
}

bool table_widen(TableWidths *widths, const Row *row) {
    const TableWidths before = *widths;
    char problem[CELL_BYTES];
    describe_problem(problem, row);
    widths->kernel = MAX(before.kernel, (int)MAX(strlen(row->kernel), strlen("kernel")));
    widths->problem = MAX(before.problem, (int)strlen(problem));
    return widths->kernel != before.kernel || widths->problem != before.problem;
}

static void add_remark(char note[CELL_BYTES], const char *lead, const char *remark) {
    if (*remark)
        text_append(note, CELL_BYTES, "%s%s%s", *note ? "; " : "", lead, remark);
}

static void format_note(char note[CELL_BYTES], const Row *row) {
    const char *const asked[] = {"input_a", "input_b",   *row->tune ? "tune" : "defines",
                                 "round",   "arguments", "tag"};
    const Result *result = &row->result;
    char cell[CELL_BYTES];
    *note = '\0';
    if (row->request.problem.op == OP_ADD && !isnan(result->gbps))
        text_set(note, CELL_BYTES, "%.4g GB/s", result->gbps);
    if (strcmp(result->chosen, row->kernel) != 0)
        add_remark(note, "ran ", result->chosen);
    add_remark(note, "", result->products);
    for (int i = 0; i < (int)COUNT_OF(asked); i++)
        add_remark(note, "", report_cell(cell, row, asked[i], 0));
    add_remark(note, "calls: ", report_cell(cell, row, "calls", 0));
    add_remark(note, "limits: ", result->limits);
    add_remark(note, "disturbed: ", result->disturbed);
    add_remark(note, "", result->fault);
    add_remark(note, "", result->detail);
}

static char *start_line(TableWidths widths, const char *kernel, const char *problem) {
    char *line = allocate(LINE_BYTES);
    text_set(line, LINE_BYTES, "%-*s  %-*s ", widths.kernel, kernel, widths.problem, problem);
    return line;
}

static char *end_line(char *line) {
    blank_controls(line);
    text_append(line, LINE_BYTES, "\n");
    return line;
}

char *table_header(TableWidths widths) {
    char *line = start_line(widths, "kernel", "problem");
    for (int i = 0; i < (int)COUNT_OF(columns); i++)
        text_append(line, LINE_BYTES, " %*s", columns[i].width, columns[i].name);
    return end_line(line);
}

char *table_row(TableWidths widths, const Row *row) {
    char text[CELL_BYTES];
    describe_problem(text, row);
    char *line = start_line(widths, row->kernel, text);
    for (int i = 0; i < (int)COUNT_OF(columns); i++) {
        report_cell(text, row, columns[i].name, columns[i].digits);
        text_append(line, LINE_BYTES, " %*s", columns[i].width, *text ? text : "-");
    }
    format_note(text, row);
    if (*text)
        text_append(line, LINE_BYTES, "  %s", text);
    return end_line(line);
}
