#include "tool/cli/repeat.h"

#include "tool/base/notice.h"
#include "tool/cli/quoting.h"

#include <errno.h>

static void add_option(char command[CELL_BYTES], const char *option, const char *value,
                       size_t length) {
    text_append(command, CELL_BYTES, " %s", option);
    append_word(command, value, length);
}

static void add_lines(char command[CELL_BYTES], const char *option, const char *lines) {
    for (; *lines; lines += strcspn(lines, "\n") + 1)
        add_option(command, option, lines, strcspn(lines, "\n"));
}

// Each column's cell is what the option of its name takes.
static void add_cells(char command[CELL_BYTES], const Row *row, const Row *usual) {
    static const char *const columns[] = {
        "op",       "out",      "layout", "batch",   "groups",   "scales",   "sum",      "epilogue",
        "order",    "lda",      "ldb",    "ldc",     "stride_a", "stride_b", "stride_c", "offset_a",
        "offset_b", "offset_c", "init",   "input_a", "input_b",  "seed",     "verify",   "seconds",
        "cache",    "power",    "tile",   "args",    "block",    "grid"};
    for (int i = 0; i < (int)COUNT_OF(columns); i++) {
        char cell[CELL_BYTES], usual_cell[CELL_BYTES], option[32];
        TEXT_SET(option, "--%s", columns[i]);
        for (char *mark; (mark = strchr(option, '_'));)
            *mark = '-';
        if (strcmp(report_cell(cell, row, columns[i], 0),
                   report_cell(usual_cell, usual, columns[i], 0)) != 0)
            add_option(command, option, cell, strlen(cell));
    }
}

static void add_scalar(char command[CELL_BYTES], const Row *row, const char *name,
                       const char *imaginary_name) {
    char cell[CELL_BYTES];
    text_append(command, CELL_BYTES, " --%s %s", name, report_cell(cell, row, name, 0));
    if (strcmp(report_cell(cell, row, imaginary_name, 0), "0") != 0)
        text_append(command, CELL_BYTES, "%s%si", *cell == '-' ? "" : "+", cell);
}

void repeat_command(char command[CELL_BYTES], const Job *job) {
    Row row = job_row(job), usual = {.request = settings_default().common};
    const Case *request = &row.request;
    const Problem *problem = &request->problem;
    row.result.tile = request->tile;
    row.result.launch = request->launch;
    usual.request.problem =
        (Problem){.type = problem->type, .out = type_info(problem->type)->out, .batch = 1};
    TEXT_SET(row.kernel, "%s%s%s", job->kernel.name, *request->entry ? ":" : "", request->entry);

    *command = '\0';
    append_word(command, program_invocation_name, strlen(program_invocation_name));
    add_option(command, "-k", row.kernel, strlen(row.kernel));
    add_lines(command, "-D", request->defines);
    add_lines(command, "-I", request->includes);
    text_append(command, CELL_BYTES, " -s %lldx%lld", (long long)problem->m, (long long)problem->n);
    if (problem->op == OP_GEMM)
        text_append(command, CELL_BYTES, "x%lld", (long long)problem->k);
    if (request->stated.type)
        text_append(command, CELL_BYTES, " -d %s", type_name(problem->type));
    if (request->stated.alpha)
        add_scalar(command, &row, "alpha", "alpha_imag");
    if (request->stated.beta)
        add_scalar(command, &row, "beta", "beta_imag");
    add_cells(command, &row, &usual);
    if (request->launch.shared_bytes)
        text_append(command, CELL_BYTES, " --smem %u", request->launch.shared_bytes);
    if (request->timeout > 0)
        text_append(command, CELL_BYTES, " --timeout %g", request->timeout);
    if (job->common->device == DEVICE_CPU)
        text_append(command, CELL_BYTES, " --device cpu");
    else if (job->common->device > 0)
        text_append(command, CELL_BYTES, " --device %d", job->common->device);
    blank_controls(command);
}
