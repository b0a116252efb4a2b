#include "tool/cli/run.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/cli/bench.h"
#include "tool/cli/costs.h"
#include "tool/cli/progress.h"
#include "tool/cli/resolve.h"
#include "tool/cli/supervisor.h"
#include "tool/cli/verdict.h"

#include <unistd.h>

typedef struct {
    int statuses[STATUS_SKIPPED + 1];
    bool machine_failed;
    char complaint[sizeof((Result){0}.detail)]; // why the machine failed, or else the first skip
    bool was_shared, was_paused;
    List verdicts, costs;
    int spoken_rows; // those that the verdicts cover
} Tally;

// Each cause is told once, as soon as it shows, so that the user can stop a long sweep.
static void warn_of_disturbance(Tally *tally, const char *disturbed) {
    if (!tally->was_shared && strstr(disturbed, "shared")) {
        tally->was_shared = true;
        notice("another process is using the GPU, so do not trust the times of rows with `shared` "
               "in the disturbed column; --device picks another GPU");
    }
    if (!tally->was_paused && strstr(disturbed, "paused")) {
        tally->was_paused = true;
        notice("the run was paused again and again, so the times of rows with `paused` in the "
               "disturbed column are doubtful");
    }
}

static void tally_add(Tally *tally, const Job *job, const Row *row) {
    const Result *result = &row->result;
    warn_of_disturbance(tally, result->disturbed);
    if (!tally->machine_failed &&
        (result->machine_failed || (result->status == STATUS_SKIPPED && !*tally->complaint)))
        TEXT_SET(tally->complaint, "%s", result->detail);
    tally->statuses[result->status]++;
    tally->machine_failed |= result->machine_failed;
    if (job->calls)
        costs_add(&tally->costs, job, row);
    if (row->request.is_user_kernel && isatty(STDERR_FILENO)) {
        verdicts_add(&tally->verdicts, row);
        tally->spoken_rows++;
    }
}

static void tally_add_earlier(Tally *tally, const Job *job, const Finished *earlier) {
    tally->statuses[earlier->status]++;
    if (!job->calls)
        return;
    Row row = job_row(job);
    row.result.status = earlier->status;
    row.result.time_us = earlier->time_us;
    row.result.cublas_us = earlier->cublas_us;
    costs_add(&tally->costs, job, &row);
}

static int exit_code(const Tally *tally) {
    const int *count = tally->statuses;
    if (tally->machine_failed)
        return EXIT_MACHINE_FAILED;
    if (count[STATUS_WRONG] || count[STATUS_CRASHED] || count[STATUS_TIMEOUT])
        return EXIT_KERNEL_FAILED;
    return count[STATUS_OK] || count[STATUS_UNCHECKED] || !count[STATUS_SKIPPED] ? 0 : EXIT_USAGE;
}

// Rows may have gone to a file, so anything but success also gets a line on stderr.
static void complain(const Tally *tally, int code) {
    char failures[128] = "";
    int rows = 0;
    for (Status status = 0; status <= STATUS_SKIPPED; status++) {
        rows += tally->statuses[status];
        if (status_is_failure(status) && tally->statuses[status])
            TEXT_APPEND(failures, "%s%d %s", *failures ? ", " : "", tally->statuses[status],
                        status_name(status));
    }
    if (rows == 1 && tally->spoken_rows == 1)
        return;
    if (*failures)
        notice("failed cases: %s", failures);
    if (code == EXIT_MACHINE_FAILED)
        notice("not every case could run: %s", tally->complaint);
    if (code == EXIT_USAGE)
        notice("no case could run%s%s", *tally->complaint ? ": " : "", tally->complaint);
}

// A new release changes the built-in kernels' source, and with it every id. Their rows of format 1
// still count, or no sweep could be finished across the upgrade.
static Finished *claim_rows(Earlier *earlier, Job job) {
    Finished *rows = resume_claim(earlier, job.id);
    for (int i = 0; !rows && !job.kernel.is_user_kernel && i < earlier->old_source_hashes.count;
         i++) {
        job.source_hash = LIST_AT(&earlier->old_source_hashes, uint64_t, i);
        rows = resume_claim(earlier, job_id(&job));
    }
    return rows;
}

static int count_parts(const Finished *rows) {
    int parts = 1;
    for (; rows; rows = rows->next)
        parts = MAX(parts, rows->parts);
    return parts;
}

// Rows that are already there count towards the exit code, as they would have in one run. A skipped
// case is tried again, since memory or a tool may have been lacking.
static void drop_finished(List *list, Earlier *earlier, Tally *tally) {
    Job *jobs = list->items;
    Finished *rows = NULL;
    int kept = 0, found = 0, old = 0, done = 0;
    bool starts_case = true;
    for (int i = 0; i < list->count; i++) {
        if (starts_case) {
            rows = claim_rows(earlier, jobs[i]);
            done = 0;
        }
        for (Finished *row = rows; starts_case && row; row = row->next) {
            row->is_open = row->status == STATUS_SKIPPED;
            if (!row->is_open)
                tally_add_earlier(tally, &jobs[i], row);
            done += !row->is_open;
            old += row->is_format_1 && !row->is_open;
            found++;
        }
        starts_case = !jobs[i].has_rival;
        jobs[i].earlier = rows;
        if (done < count_parts(rows))
            jobs[kept++] = jobs[i];
    }
    list->count = kept;
    if (earlier->rows.count)
        notice("resuming: %d of the file's %d rows belong to this sweep; %d cases are left", found,
               earlier->rows.count, kept);
    if (old)
        notice("%d of those rows have format 1, so an earlier version's kernels and timing made "
               "them; they count as done, and a new file would measure them again",
               old);
}

// A file's one kernel keeps the name that it was asked for by, so that its rows pair up over time.
static void name_entry(Row *row) {
    Result *result = &row->result;
    if (!*result->entry)
        return;
    if (result->parts > 1 || !strcmp(row->request.entry, "all"))
        TEXT_SET(row->kernel, "%s:%s", row->request.kernel, result->entry);
    else if (!*result->chosen && !*row->request.entry)
        TEXT_SET(result->chosen, "%s", result->entry);
}

// `parts` is how many the case is known to have so far.
static Row run_job(const Job *jobs, int count, int part, int parts) {
    Row row = job_row(jobs);
    row.request.part = part;
    Result *result = &row.result;
    if (job_can_run(jobs, result)) {
        const Device device = result->device;
        *result = supervisor_run(jobs, count, part);
        if (!*result->device.name)
            result->device = device;
    }
    result->parts = MAX(result->parts, parts);
    if (result->restated)
        row.request.problem = result->problem;
    if (!result->tile.m && result->status == STATUS_SKIPPED)
        result->tile = row.request.tile;
    if (!*result->chosen && result->status != STATUS_SKIPPED &&
        strcmp(row.request.kernel, jobs->kernel.name) != 0)
        TEXT_SET(result->chosen, "%s", row.request.kernel);
    if (jobs->left_out)
        TEXT_APPEND(result->detail, "%stimed without %s", *result->detail ? "; " : "",
                    jobs->left_out);
    name_entry(&row);
    return row;
}

// A tile that fails beats all others: a fault must not hide behind a winner.
static bool beats(const Result *rival, const Result *holder) {
    if (status_is_failure(holder->status) || status_is_failure(rival->status))
        return !status_is_failure(holder->status);
    return status_has_speed(rival->status) &&
           (!status_has_speed(holder->status) || rival->time_us < holder->time_us);
}

// The jobs of one case: its candidates under --tile best, or else just one.
typedef struct {
    const Job *jobs;
    int count;
    int with_coming;              // the jobs from here to the end of the run
    int parts[TILE_CHOICE_LIMIT]; // how many each is known to have
} Rivals;

// The best row for this part. False if no rival has such a part.
static bool run_part(Rivals *rivals, int part, Row *best) {
    int parts = 0;
    char disturbed[sizeof best->result.disturbed] = "";
    for (int i = 0; i < rivals->count; i++) {
        if (part >= rivals->parts[i])
            continue;
        progress_draw();
        const Row row = run_job(&rivals->jobs[i], rivals->with_coming - i, part, rivals->parts[i]);
        if (!parts || beats(&row.result, &best->result))
            *best = row;
        if (*row.result.disturbed)
            TEXT_SET(disturbed, "%s", row.result.disturbed);
        rivals->parts[i] = row.result.parts;
        parts = MAX(parts, row.result.parts);
    }
    best->result.parts = parts;
    // A rival that was disturbed might have won.
    if (*disturbed && !*best->result.disturbed && status_has_speed(best->result.status))
        TEXT_SET(best->result.disturbed, "%s", disturbed);
    return parts;
}

// Gives the number of jobs that the case had.
static int run_case(const Job *jobs, int with_coming, Output *output, Tally *tally) {
    Rivals rivals = {.jobs = jobs, .with_coming = with_coming};
    do
        rivals.parts[rivals.count] = count_parts(jobs->earlier);
    while (jobs[rivals.count++].has_rival);
    Finished *next = jobs->earlier;
    for (int part = 0;; part++) {
        Finished *earlier = next && next->part == part ? next : NULL;
        next = earlier ? earlier->next : next;
        if (earlier && earlier->status != STATUS_SKIPPED)
            continue;
        Row row = {0};
        if (!run_part(&rivals, part, &row))
            break;
        progress_clear();
        output_row(output, &row, earlier);
        tally_add(tally, jobs, &row);
    }
    output_end_case(output);
    return rivals.count;
}

int run_jobs(List *list, Output *output) {
    Tally tally = {0};
    drop_finished(list, &output->earlier, &tally);
    const Job *jobs = list->items;
    bool prints = false;
    for (int i = 0; i < list->count; i++) {
        const Row row = job_row(&jobs[i]);
        output_expect(output, &row);
        prints |= row.request.print || row.request.explain;
    }
    output_begin(output);
    progress_start(prints ? 0 : list->count); // it would garble their text
    for (int i = 0; i < list->count;) {
        progress_advance(i);
        i += run_case(&jobs[i], list->count - i, output, &tally);
    }
    costs_print(&tally.costs);
    const int code = exit_code(&tally);
    complain(&tally, code);
    verdicts_print(&tally.verdicts);
    return code;
}
