#include "tool/cli/costs.h"

#include "tool/base/notice.h"
#include "tool/cli/table.h"

#include <stdio.h>
#include <stdlib.h>

#define COSTLIEST 10

typedef struct {
    char contender[128]; // each has a total of its own: a kernel, and a type if several were asked
    char problem[160], trouble[160];
    const char *left_out;
    double calls, us, cublas_us; // the times are for all the calls, and NaN where there is none
    bool is_disturbed;
} Cost;

typedef struct {
    double calls, us, paired_us, cublas_us, incomplete_calls;
    int timed, paired, disturbed;
    const char *left_out; // the first
} Total;

void costs_add(List *costs, const Job *job, const Row *row) {
    const Result *result = &row->result;
    const double calls = (double)job->calls;
    Cost *cost = &LIST_ADD(costs, Cost);
    *cost = (Cost){.left_out = job->left_out,
                   .calls = calls,
                   .us = calls * result->time_us,
                   .cublas_us = calls * result->cublas_us,
                   .is_disturbed = *result->disturbed};
    char problem[CELL_BYTES];
    describe_problem(problem, row);
    TEXT_SET(cost->problem, "%s%s%s", problem, *row->request.tag ? ", " : "", row->request.tag);
    TEXT_SET(cost->contender, "%s", row->kernel);
    if (job->is_one_of_types)
        TEXT_APPEND(cost->contender, " in %s", type_name(job->problem.type));
    TEXT_SET(cost->trouble, "%s%s%s", status_name(result->status), *result->detail ? ": " : "",
             result->detail);
    blank_controls(cost->problem);
    blank_controls(cost->contender);
    blank_controls(cost->trouble);
}

// What the program pays today.
static double weight(const Cost *cost) {
    return isnan(cost->us) ? -1 : isnan(cost->cublas_us) ? cost->us : cost->cublas_us;
}

static int compare_costs(const void *left, const void *right) {
    const Cost *a = left, *b = right;
    const int order = strcmp(a->contender, b->contender);
    return order ? order : (weight(a) < weight(b)) - (weight(a) > weight(b));
}

static Total add_up(const Cost *costs, int count) {
    Total total = {0};
    for (const Cost *cost = costs; cost < costs + count && !isnan(cost->us); cost++) {
        total.timed++;
        total.calls += cost->calls;
        total.us += cost->us;
        total.disturbed += cost->is_disturbed;
        total.incomplete_calls += cost->left_out ? cost->calls : 0;
        total.left_out = total.left_out ? total.left_out : cost->left_out;
        if (!isnan(cost->cublas_us)) {
            total.paired++;
            total.paired_us += cost->us;
            total.cublas_us += cost->cublas_us;
        }
    }
    return total;
}

typedef struct {
    char text[32];
} Figure;

// To four digits, and with no exponent.
static Figure milliseconds(double us) {
    Figure figure = {"-"};
    if (us > 0)
        TEXT_SET(figure.text, "%.*f", MAX(6 - (int)floor(log10(us)), 0), us / 1e3);
    return figure;
}

static void print_totals(const char *contender, Total total) {
    fprintf(stderr, "For %.0f call%s of %d product%s, ", total.calls, total.calls == 1 ? "" : "s",
            total.timed, total.timed == 1 ? "" : "s");
    if (total.paired == total.timed)
        fprintf(stderr, "cuBLAS takes %s ms in total and ", milliseconds(total.cublas_us).text);
    fprintf(stderr, "%s takes %s ms", contender, milliseconds(total.us).text);
    if (total.paired && total.paired < total.timed)
        fprintf(stderr, ".\nFor the %d that cuBLAS was timed on, it takes %s ms and %s takes %s ms",
                total.paired, milliseconds(total.cublas_us).text, contender,
                milliseconds(total.paired_us).text);
    if (total.paired)
        fprintf(stderr, ", which is %.2f times as fast.\n", total.cublas_us / total.paired_us);
    else
        fputs(" in total; cuBLAS was not timed.\n", stderr);
    if (total.left_out)
        fprintf(stderr,
                "%.0f of the calls had something that neither time includes, such as %s; the "
                "detail column names it.\n",
                total.incomplete_calls, total.left_out);
    if (total.disturbed)
        fprintf(stderr, "The timing of %d of the products was disturbed.\n", total.disturbed);
}

static void print_costliest(const Cost *costs, int timed) {
    double whole = 0;
    for (int i = 0; i < timed; i++)
        whole += weight(&costs[i]);
    fprintf(stderr, "\n%7s %10s %10s %10s  %s\n", "share", "cuBLAS ms", "our ms", "calls",
            "the products that cost most");
    for (const Cost *cost = costs; cost < costs + MIN(timed, COSTLIEST); cost++)
        fprintf(stderr, "%6.1f%% %10s %10s %10.0f  %s\n", 100 * weight(cost) / whole,
                milliseconds(cost->cublas_us).text, milliseconds(cost->us).text, cost->calls,
                cost->problem);
}

static void print_contender(const Cost *costs, int count) {
    const Total total = add_up(costs, count);
    if (total.timed) {
        fputc('\n', stderr);
        print_totals(costs->contender, total);
        print_costliest(costs, total.timed);
    }
    if (total.timed < count)
        fprintf(stderr, "\nThese have no time with %s, and are in no total:\n", costs->contender);
    for (const Cost *cost = costs + total.timed; cost < costs + count; cost++)
        fprintf(stderr, "  %s (calls: %.0f): %s\n", cost->problem, cost->calls, cost->trouble);
}

void costs_print(List *costs) {
    Cost *sorted = costs->items;
    if (costs->count)
        qsort(sorted, costs->count, sizeof *sorted, compare_costs);
    for (int first = 0, end = 0; first < costs->count; first = end) {
        while (end < costs->count && !strcmp(sorted[end].contender, sorted[first].contender))
            end++;
        print_contender(sorted + first, end - first);
    }
    free(sorted);
}
