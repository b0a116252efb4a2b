#include "tool/cli/verdict.h"

#include "tool/base/notice.h"
#include "tool/cli/table.h"

#include <stdio.h>
#include <stdlib.h>

#define SENTENCE_BYTES ((size_t)2 * CELL_BYTES)
#define SAY(sentence, ...) text_append(sentence, SENTENCE_BYTES, __VA_ARGS__)

typedef struct {
    Row telling; // the first that failed, or else the fastest
    int rows, failed, timed;
    char limits[sizeof((Result){0}.limits)]; // the first that any row had
    char reason[sizeof((Result){0}.detail)]; // for those limits
} Verdict;

void verdicts_add(List *verdicts, const Row *row) {
    int at = 0;
    while (at < verdicts->count &&
           strcmp(LIST_AT(verdicts, Verdict, at).telling.kernel, row->kernel) != 0)
        at++;
    if (at == verdicts->count)
        LIST_ADD(verdicts, Verdict).telling = *row;
    Verdict *verdict = &LIST_AT(verdicts, Verdict, at);
    if (result_beats(&row->result, &verdict->telling.result))
        verdict->telling = *row;
    if (!*verdict->limits && *row->result.limits) {
        TEXT_SET(verdict->limits, "%s", row->result.limits);
        TEXT_SET(verdict->reason, "%s", row->result.detail);
    }
    verdict->rows++;
    verdict->failed += status_is_failure(row->result.status);
    verdict->timed += status_has_speed(row->result.status);
}

static void say_where(char *sentence, const Row *row) {
    char cell[CELL_BYTES];
    describe_problem(cell, row);
    SAY(sentence, " at %s", cell);
    if (row->request.device == DEVICE_CPU) {
        SAY(sentence, " on the CPU");
        return;
    }
    if (*report_cell(cell, row, "block", 0))
        SAY(sentence, ", with blocks of %s threads", cell);
    if (row->result.launch.block.x && row->result.launch.grid_rule == GRID_NUMBERS)
        SAY(sentence, " in a grid of %s", report_cell(cell, row, "grid", 0));
}

static void say_speed(char *sentence, const Row *row) {
    const Result *result = &row->result;
    char cell[CELL_BYTES];
    if (result->time_us < 1e4)
        SAY(sentence, "it takes %s us", report_cell(cell, row, "time_us", 3));
    else
        SAY(sentence, "it takes %.0f ms", result->time_us / 1e3);
    const bool has_integers = type_info(row->request.problem.type)->sum == TYPE_I32;
    if (row->request.problem.op == OP_ADD)
        SAY(sentence, " (%s GB/s", report_cell(cell, row, "gbps", 3));
    else
        SAY(sentence, " (%s G%s/s", report_cell(cell, row, "gflops", 3),
            has_integers ? "OP" : "FLOP");
    if (*report_cell(cell, row, "pct_peak", 2))
        SAY(sentence, ", %s%% of the peak", cell);
    SAY(sentence, ")");
    if (result->vs_cublas >= 1)
        SAY(sentence, ", and is %.2f times as fast as cuBLAS", result->vs_cublas);
    else if (result->vs_cublas > 0)
        SAY(sentence, ", and cuBLAS is %.2f times as fast", 1 / result->vs_cublas);
    if (*result->disturbed)
        SAY(sentence, ", but the timing was disturbed (%s)", result->disturbed);
}

static void say_success(char *sentence, const Verdict *verdict) {
    const Row *row = &verdict->telling;
    SAY(sentence, row->result.status == STATUS_OK ? " is right" : " ran unchecked");
    if (verdict->rows > 1)
        SAY(sentence, " in %s%d cases%s", verdict->timed > 1 ? "all " : "", verdict->timed,
            verdict->timed < verdict->rows ? " that could run" : "");
    else
        say_where(sentence, row);
    if (*verdict->limits)
        SAY(sentence, ", within limits (%s%s%s)", verdict->limits, *verdict->reason ? "; " : "",
            verdict->reason);
    if (verdict->rows > 1) {
        SAY(sentence, ", and does best");
        say_where(sentence, row);
    }
    SAY(sentence, ": ");
    say_speed(sentence, row);
}

static void say_failure(char *sentence, const Verdict *verdict) {
    const Result *result = &verdict->telling.result;
    SAY(sentence, result->status == STATUS_WRONG     ? " is wrong"
                  : result->status == STATUS_CRASHED ? " crashes"
                                                     : " does not finish");
    if (verdict->rows > 1)
        SAY(sentence, " in %d of %d cases, first", verdict->failed, verdict->rows);
    say_where(sentence, &verdict->telling);
    if (*result->fault)
        SAY(sentence, " (%.*s)", (int)strcspn(result->fault, "|"), result->fault);
}

static void print_verdict(const Verdict *verdict) {
    const Result *result = &verdict->telling.result;
    char sentence[SENTENCE_BYTES] = "";
    SAY(sentence, "%s", verdict->telling.kernel);
    if (verdict->failed)
        say_failure(sentence, verdict);
    else if (verdict->timed)
        say_success(sentence, verdict);
    else
        SAY(sentence, " could not be judged");
    if (!status_has_speed(result->status) && *result->detail)
        SAY(sentence, ": %s", result->detail);
    blank_controls(sentence);
    fprintf(stderr, "%s%s\n", sentence, strchr(".?", sentence[strlen(sentence) - 1]) ? "" : ".");
}

void verdicts_print(List *verdicts) {
    if (verdicts->count)
        fputc('\n', stderr);
    for (int i = 0; i < verdicts->count; i++)
        print_verdict(&LIST_AT(verdicts, Verdict, i));
    free(verdicts->items);
}
