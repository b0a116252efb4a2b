#include "tool/cli/ranking.h"

#include "tool/base/notice.h"
#include "tool/cli/repeat.h"
#include "tool/cli/table.h"

#include <stdio.h>

static bool comes_before(Standing left, Standing right) {
    return left.round == right.round ? left.time_us < right.time_us : left.round == ROUND_FINAL;
}

void ranking_add(Ranking *ranking, Standing standing) {
    ranking->any = standing.job;
    ranking->dropped += standing.is_dropped;
    ranking->statuses[standing.status] += !standing.is_dropped;
    if (!status_has_speed(standing.status))
        return;
    int at = ranking->length;
    for (; at > 0 && comes_before(standing, ranking->best[at - 1]); at--)
        ranking->best[at] = ranking->best[at - 1];
    ranking->best[at] = standing;
    ranking->length = MIN(ranking->length + 1, RANKING_LENGTH);
}

static void print_heading(const Ranking *ranking) {
    Row row = job_row(ranking->any);
    if (ranking->length)
        row.request.problem = ranking->best->problem;
    char problem[CELL_BYTES], line[2 * CELL_BYTES];
    describe_problem(problem, &row);
    TEXT_SET(line, "%s at %s", row.kernel, problem);
    const char *mark = ":";
    for (Status status = 0; status <= STATUS_SKIPPED; status++)
        if (ranking->statuses[status]) {
            TEXT_APPEND(line, "%s %d %s", mark, ranking->statuses[status], status_name(status));
            mark = ",";
        }
    if (ranking->dropped)
        TEXT_APPEND(line, "%s %d dropped as too slow", mark, ranking->dropped);
    blank_controls(line);
    fprintf(stderr, "\n%s\n", line);
}

static int width_of(const Ranking *ranking, int parameter) {
    size_t width = strlen(ranking->any->configuration.tuning->parameters[parameter].name);
    for (int i = 0; i < ranking->length; i++)
        width =
            MAX(width, strlen(configuration_value(ranking->best[i].job->configuration, parameter)));
    return (int)width;
}

static void print_standing(const Ranking *ranking, int place) {
    const Standing *standing = &ranking->best[place];
    const Job *job = standing->job;
    Row row = job_row(job);
    row.result.time_us = standing->time_us;
    row.result.gflops = problem_flops(&standing->problem) / standing->time_us / 1e3;
    row.result.vs_cublas = standing->vs_cublas;
    row.result.tile = job->tile.tile;
    char cell[CELL_BYTES];
    fprintf(stderr, "%4d", place + 1);
    for (int i = 0; i < job->configuration.tuning->count; i++)
        fprintf(stderr, "  %*s", width_of(ranking, i), configuration_value(job->configuration, i));
    fprintf(stderr, " %9s", report_cell(cell, &row, "time_us", 4));
    fprintf(stderr, " %9s", report_cell(cell, &row, "gflops", 4));
    fprintf(stderr, " %10s", *report_cell(cell, &row, "vs_cublas", 3) ? cell : "-");
    fprintf(stderr, " %+7.1f%%", 100 * (standing->time_us / ranking->best->time_us - 1));
    if (*report_cell(cell, &row, "tile", 0))
        fprintf(stderr, "  tile %s", cell);
    fputs(standing->round == ROUND_FINAL ? "\n" : "  rough\n", stderr);
}

void ranking_print(const Ranking *ranking) {
    const Tuning *tuning = ranking->any->configuration.tuning;
    print_heading(ranking);
    if (!ranking->length) {
        fputs("No configuration could be ranked.\n", stderr);
        return;
    }
    fputs("rank", stderr);
    for (int i = 0; i < tuning->count; i++)
        fprintf(stderr, "  %*s", width_of(ranking, i), tuning->parameters[i].name);
    fprintf(stderr, " %9s %9s %10s %8s\n", "time_us", "gflops", "vs_cublas", "behind");
    for (int place = 0; place < ranking->length; place++)
        print_standing(ranking, place);
    Job winner = *ranking->best->job;
    winner.round = ROUND_NONE;
    char command[CELL_BYTES];
    repeat_command(command, &winner);
    fprintf(stderr, "To repeat the winner:\n  %s\n", command);
}
