#include "tool/measure/print.h"

#include "tool/base/watch.h"
#include "tool/check/groups.h"
#include "tool/measure/oracle.h"

#include <stdio.h>
#include <stdlib.h>

// Of a larger matrix, the top left corner is shown.
enum { SHOWN_SIDE = 16 };

typedef struct {
    int rows, columns, width;
    int parts; // of an element
    char text[SHOWN_SIDE][SHOWN_SIDE][48];
} Cells;

static Cells cells_for(Matrix matrix, int parts) {
    return (Cells){.rows = (int)MIN(matrix.rows, SHOWN_SIDE),
                   .columns = (int)MIN(matrix.columns, SHOWN_SIDE),
                   .parts = parts};
}

static void set_cell(Cells *cells, int row, int column, Parts value, const char *mark) {
    static const char *const formats[2][2] = {{"%.5g", "%.0f"}, {"%+.5gi", "%+.0fi"}};
    TEXT_SET(cells->text[row][column], "%s", mark);
    for (int part = 0; part < COUNT_OF(value.of) && part < cells->parts; part++) {
        const double number = value.of[part];
        const bool whole = number == trunc(number) && fabs(number) < 1e15;
        TEXT_APPEND(cells->text[row][column], formats[part][whole], number);
    }
    cells->width = MAX(cells->width, (int)strlen(cells->text[row][column]));
}

static void print_row(const Cells *cells, int row) {
    for (int column = 0; column < cells->columns; column++)
        fprintf(stderr, " %*s", cells->width, cells->text[row][column]);
}

static void print_cells(const char *title, Matrix matrix, const Cells *cells, const Cells *beside) {
    fprintf(
        stderr, "%s, %lldx%lld%s%s:\n", title, (long long)matrix.rows, (long long)matrix.columns,
        cells->rows < matrix.rows || cells->columns < matrix.columns ? ", its top left corner" : "",
        beside ? ", with * on its wrong elements, and beside it the right one" : "");
    for (int row = 0; row < cells->rows; row++) {
        print_row(cells, row);
        if (beside) {
            fputs("   |", stderr);
            print_row(beside, row);
        }
        fputc('\n', stderr);
    }
}

// One item of an array on the host. A conjugated one is shown as it is multiplied.
static void print_array(const char *title, Matrix matrix, int64_t item, Type type, bool conjugated,
                        const void *array) {
    Cells cells = cells_for(matrix, type_parts(type));
    for (int row = 0; row < cells.rows; row++)
        for (int column = 0; column < cells.columns; column++) {
            const int64_t index = matrix_index(matrix, item, row, column) * cells.parts;
            Parts value = {0};
            for (int part = 0; part < cells.parts; part++)
                value.of[part] = element_load(type_info(type)->format, array, index + part);
            value.of[IMAGINARY_PART] *= conjugated ? -1 : 1;
            set_cell(&cells, row, column, value, "");
        }
    print_cells(title, matrix, &cells, NULL);
}

static void print_extra(const Workbench *bench, const Inputs *inputs, Extra extra,
                        const char *title, Matrix matrix, int64_t item) {
    if (!bench->extras[extra])
        return;
    void *contents = extra_contents(inputs, bench->group_ends, extra);
    print_array(title, matrix, item, extra_type(&inputs->problem, extra), false, contents);
    free(contents);
}

// Of several groups, it shows the B of those that have a row in the corner of C.
static void print_inputs(const Workbench *bench, const Inputs *inputs, void *const *arrays,
                         Band shown) {
    const Problem *problem = &inputs->problem;
    if (problem->batch > 1)
        fputs("The first matrices of the batch.\n", stderr);
    print_extra(bench, inputs, EXTRA_GROUP_ENDS, "The groups' ends",
                dense_matrix(1, problem->groups, false), 0);
    print_array("A", problem_matrix(problem, OPERAND_A), 0, problem->type, problem->a_conjugated,
                arrays[OPERAND_A]);
    print_extra(bench, inputs, EXTRA_A_SCALES, "Its scales", problem_scales(problem, OPERAND_A), 0);
    for (int group = 0; group < group_count(problem); group++) {
        if (!band_in_group(problem, bench->group_ends, shown, group).rows)
            continue;
        char title[32] = "B";
        if (problem->groups)
            TEXT_APPEND(title, " of group %d", group);
        print_array(title, problem_matrix(problem, OPERAND_B), group, problem->type,
                    problem->b_conjugated, arrays[OPERAND_B]);
        print_extra(bench, inputs, EXTRA_B_SCALES, "Its scales", problem_scales(problem, OPERAND_B),
                    group);
    }
    if (problem_reads_c(problem))
        print_array("C before", problem_matrix(problem, OPERAND_C), 0, problem->out, false,
                    arrays[OPERAND_C]);
    // As a row or a column, whichever it is added along.
    print_extra(bench, inputs, EXTRA_BIAS, "Bias",
                problem->column_major ? dense_matrix(problem->m, 1, false)
                                      : dense_matrix(1, problem->n, false),
                0);
}

static void print_output(const Comparison *comparison, const char *title) {
    const Problem *problem = &comparison->inputs.problem;
    const Matrix matrix = problem_matrix(problem, OPERAND_C);
    Cells got = cells_for(matrix, element_parts(problem)), right = got;
    bool any_wrong = false;
    for (int row = 0; row < got.rows; row++)
        for (int column = 0; column < got.columns; column++) {
            Parts value = {0}, expected = {0};
            bool wrong = false;
            for (int part = 0; part < got.parts; part++) {
                const Verdict verdict =
                    compare_part(comparison, c_number(problem, (Position){0, row, column}), part);
                value.of[part] = verdict.first_got;
                expected.of[part] = format_round(comparison->inputs.out, verdict.first_expected);
                wrong |= verdict.wrong > 0;
            }
            set_cell(&got, row, column, value, wrong ? "*" : "");
            set_cell(&right, row, column, expected, "");
            any_wrong |= wrong;
        }
    print_cells(title, matrix, &got, any_wrong ? &right : NULL);
}

Trial print_call(Workbench *bench, Runner *runner) {
    const Case *request = &bench->request;
    const Inputs inputs = workbench_timed_inputs(bench);
    const Operands operands = workbench_fill(bench, &inputs, bench->sets[0]);
    void *before[OPERAND_COUNT];
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        before[operand] = workbench_download(bench, operands, operand);
    const Band shown = {0, 1, 0, MIN(request->problem.m, SHOWN_SIDE)};
    Sums *sums = oracle_sums_on_host(bench, operands, shown);
    const Trial trial = trial_call(bench, runner, operands);
    if (trial.outcome == TRIAL_PASSED) {
        print_inputs(bench, &inputs, before, shown);
        char title[sizeof request->kernel + 16];
        TEXT_SET(title, "C from %s", request->kernel);
        void *c = workbench_download(bench, operands, OPERAND_C);
        print_output(&(Comparison){inputs, tolerance_for(&inputs), shown, sums, c}, title);
        free(c);
    }
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        free(before[operand]);
    free(sums);
    return trial;
}
