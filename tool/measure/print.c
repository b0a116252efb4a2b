#include "tool/measure/print.h"

#include "tool/base/watch.h"

#include <stdio.h>
#include <stdlib.h>

// Of a larger matrix, the top left corner is shown.
enum { SHOWN_SIDE = 16 };

typedef struct {
    int rows, columns, width;
    char text[SHOWN_SIDE][SHOWN_SIDE][32];
} Cells;

static Cells cells_for(Matrix matrix) {
    return (Cells){.rows = (int)MIN(matrix.rows, SHOWN_SIDE),
                   .columns = (int)MIN(matrix.columns, SHOWN_SIDE)};
}

static void set_cell(Cells *cells, int row, int column, double value, const char *mark) {
    const bool whole = value == trunc(value) && fabs(value) < 1e15;
    TEXT_SET(cells->text[row][column], whole ? "%s%.0f" : "%s%.5g", mark, value);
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

static void print_input(const Inputs *inputs, Operand operand, const void *array,
                        const char *title) {
    const Matrix matrix = problem_matrix(&inputs->problem, operand);
    Cells cells = cells_for(matrix);
    for (int row = 0; row < cells.rows; row++)
        for (int column = 0; column < cells.columns; column++)
            set_cell(&cells, row, column,
                     element_load(inputs_format(inputs, operand), array,
                                  matrix_index(matrix, 0, row, column)),
                     "");
    print_cells(title, matrix, &cells, NULL);
}

// As a row or a column, whichever it is added along.
static void print_bias(const Inputs *inputs) {
    const Problem *problem = &inputs->problem;
    const Matrix matrix = problem->column_major ? dense_matrix(problem->m, 1, false)
                                                : dense_matrix(1, problem->n, false);
    Cells cells = cells_for(matrix);
    for (int row = 0; row < cells.rows; row++)
        for (int column = 0; column < cells.columns; column++)
            set_cell(&cells, row, column, bias_at(inputs, (Position){0, row, column}), "");
    print_cells("Bias", matrix, &cells, NULL);
}

// The triple loop's sums for the first `rows` rows, from malloc().
static Sums *first_rows(const Inputs *inputs, const void *a, const void *b, int rows) {
    const ReferenceJob job = {inputs->problem,
                              inputs->in,
                              a,
                              b,
                              {0, 1, 0, rows},
                              allocate(rows * inputs->problem.n * sizeof(Sums))};
    cpu_reference(&job);
    return job.sums;
}

static void print_output(const Inputs *inputs, const Sums *sums, const void *c, const char *title) {
    const Matrix matrix = problem_matrix(&inputs->problem, OPERAND_C);
    Cells got = cells_for(matrix), right = got;
    bool any_wrong = false;
    for (int row = 0; row < got.rows; row++)
        for (int column = 0; column < got.columns; column++) {
            const Position at = {0, row, column};
            const Expected expected =
                expected_element(inputs, tolerance_for(inputs),
                                 sums[c_number(&inputs->problem, at)], addends_at(inputs, at));
            const double value = element_load(inputs->out, c, matrix_index(matrix, 0, row, column));
            const bool wrong = error_ratio(inputs->out, expected, value) > 1;
            set_cell(&got, row, column, value, wrong ? "*" : "");
            set_cell(&right, row, column, format_round(inputs->out, expected.value), "");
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
    Sums *sums = first_rows(&inputs, before[OPERAND_A], before[OPERAND_B],
                            (int)MIN(request->problem.m, SHOWN_SIDE));
    const Trial trial = trial_call(bench, runner, operands);
    if (trial.outcome == TRIAL_PASSED) {
        if (request->problem.batch > 1)
            fputs("The first matrices of the batch.\n", stderr);
        print_input(&inputs, OPERAND_A, before[OPERAND_A], "A");
        print_input(&inputs, OPERAND_B, before[OPERAND_B], "B");
        if (request->problem.beta != 0)
            print_input(&inputs, OPERAND_C, before[OPERAND_C], "C before");
        if (operands.bias)
            print_bias(&inputs);
        char title[sizeof request->kernel + 16];
        TEXT_SET(title, "C from %s", request->kernel);
        void *c = workbench_download(bench, operands, OPERAND_C);
        print_output(&inputs, sums, c, title);
        free(c);
    }
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        free(before[operand]);
    free(sums);
    return trial;
}
