#include "tool/cli/contest.h"

#include "tool/base/watch.h"
#include "tool/cli/job_run.h"
#include "tool/cli/progress.h"
#include "tool/cli/ranking.h"

#include <stdlib.h>

enum { FEWEST_FINALS = 5, FINAL_LIMIT = 16 };
// What is allowed for a heat's error even where the finals show none.
#define HEAT_DOUBT 1.01
// A heat ends at a call that takes this many times the best, and longer than a busy host can delay
// one.
#define HOPELESS_FACTOR 5
#define GPU_DELAY_SECONDS 0.025
#define CPU_DELAY_SECONDS 0.15
// A heat that hangs is ended after these seconds plus this many of the best calls.
#define PATIENCE_SECONDS 3
#define PATIENCE_CALLS 100

typedef struct {
    Job *job; // NULL: nothing is held
    Row row;
} Held;

typedef struct {
    Output *output;
    Tally *tally;
    Ranking ranking;
    double best_us, best_final_us;
    Held leaders[FINAL_LIMIT + 1]; // by their heats, fastest first
    int leader_count;
    Held failure, refusal; // the first of each, which may yet be run again for the whole story
} Contest;

static void enter(Contest *contest, const Job *job, Standing standing) {
    standing.job = job;
    ranking_add(&contest->ranking, standing);
    if (!status_has_speed(standing.status))
        return;
    contest->best_us = fmin(contest->best_us, standing.time_us);
    if (standing.round == ROUND_FINAL)
        contest->best_final_us = fmin(contest->best_final_us, standing.time_us);
}

static void enter_earlier(Contest *contest, const Job *job) {
    const Finished *row = job->earlier;
    Standing standing = {.status = row->status,
                         .round = row->is_final ? ROUND_FINAL : ROUND_HEAT,
                         .time_us = row->time_us,
                         .vs_cublas = row->vs_cublas,
                         .problem = job->problem};
    standing.problem.type = row->type;
    standing.problem.out = row->out;
    enter(contest, job, standing);
}

static void write_row(Contest *contest, const Job *job, const Row *row) {
    const Result *result = &row->result;
    progress_clear();
    output_row(contest->output, row, job->earlier);
    output_end_case(contest->output);
    tally_add(contest->tally, job, row);
    enter(contest, job,
          (Standing){.status = result->status,
                     .round = row->request.round,
                     .time_us = result->time_us,
                     .vs_cublas = result->vs_cublas,
                     .problem = row->request.problem,
                     .is_dropped = result->is_dropped});
}

static void conclude(Contest *contest, Job *job, const Row *row) {
    const Result *result = &row->result;
    Held *first = status_is_failure(result->status) ? &contest->failure : &contest->refusal;
    if (status_has_speed(result->status) || result->is_dropped || first->job)
        write_row(contest, job, row);
    else
        *first = (Held){job, *row};
}

// One that falls out of the lead can have no final, so its row need not wait.
static void join_leaders(Contest *contest, Job *job, const Row *row) {
    Held *leaders = contest->leaders;
    int at = contest->leader_count++;
    for (; at > 0 && leaders[at - 1].row.result.time_us > row->result.time_us; at--)
        leaders[at] = leaders[at - 1];
    leaders[at] = (Held){job, *row};
    contest->best_us = fmin(contest->best_us, row->result.time_us);
    if (contest->leader_count > FINAL_LIMIT) {
        const Held *last = &leaders[--contest->leader_count];
        write_row(contest, last->job, &last->row);
    }
}

static void run_heat(Contest *contest, Job *job, int with_coming) {
    const double best = contest->best_us / 1e6;
    if (isfinite(best)) {
        job->hopeless_seconds =
            fmax(HOPELESS_FACTOR * best,
                 job->device == DEVICE_CPU ? CPU_DELAY_SECONDS : GPU_DELAY_SECONDS);
        job->patience = job->common->timeout > 0 ? 0 : PATIENCE_SECONDS + PATIENCE_CALLS * best;
    }
    Row row = job_run(job, with_coming, 0, 1);
    Result *result = &row.result;
    if (result->status == STATUS_TIMEOUT && job->patience > 0) {
        result->status = STATUS_SKIPPED;
        result->is_dropped = true;
        *result->fault = '\0';
        TEXT_SET(result->detail, "dropped: a call hung, or took over %.3g s", job->patience);
    }
    job->hopeless_seconds = job->patience = 0;
    (status_has_speed(result->status) ? join_leaders : conclude)(contest, job, &row);
}

static Row run_again(Job *job, Round round) {
    job->round = round;
    progress_draw();
    return job_run(job, 0, 0, 1);
}

// The finals show by what factors the heats overstate a time. The next factor may lie as far beyond
// those as they lie apart, which says who is still in the running.
static void run_finals(Contest *contest) {
    double least = INFINITY, most = 0;
    int timed = 0;
    for (Held *leader = contest->leaders; leader < contest->leaders + contest->leader_count;
         leader++) {
        const double heat_us = leader->row.result.time_us;
        if (timed < FEWEST_FINALS ||
            heat_us < contest->best_final_us * most * (most / least) * HEAT_DOUBT) {
            leader->row = run_again(leader->job, ROUND_FINAL);
            const double factor = heat_us / leader->row.result.time_us;
            least = fmin(least, factor);
            most = fmax(most, factor);
            timed += status_has_speed(leader->row.result.status);
        }
        conclude(contest, leader->job, &leader->row);
    }
}

// A failure that does not show a second time still stands.
static void release(Contest *contest, Held *held, bool tells_why) {
    if (!held->job)
        return;
    if (tells_why) {
        progress_clear();
        const Row told = run_again(held->job, ROUND_NONE);
        if (status_is_failure(told.result.status))
            held->row.result = told.result;
    }
    write_row(contest, held->job, &held->row);
}

int contest_run(Job *jobs, int done, int with_coming, Output *output, Tally *tally) {
    Contest *contest = allocate(sizeof *contest);
    contest->output = output;
    contest->tally = tally;
    contest->best_us = contest->best_final_us = INFINITY;
    int count = 0;
    for (; count < with_coming && jobs[count].contest == jobs->contest; count++) {
        const Finished *earlier = jobs[count].earlier;
        progress_advance(done + count);
        progress_draw();
        if (earlier && earlier->status != STATUS_SKIPPED)
            enter_earlier(contest, &jobs[count]);
        else
            run_heat(contest, &jobs[count], with_coming - count);
    }
    run_finals(contest);
    release(contest, &contest->failure, true);
    release(contest, &contest->refusal, !contest->failure.job && isinf(contest->best_us));
    LIST_ADD(&tally->rankings, Ranking) = contest->ranking;
    free(contest);
    return count;
}
