#include "tool/cli/run.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/cli/progress.h"
#include "tool/cli/resolve.h"
#include "tool/cli/supervisor.h"

typedef struct {
    int statuses[STATUS_SKIPPED + 1];
    bool machine_failed;
    char complaint[sizeof((Result){0}.detail)]; // why the machine failed, or else the first skip
} Tally;

static bool is_failure(Status status) {
    return !status_has_speed(status) && status != STATUS_SKIPPED;
}

static void tally_add(Tally *tally, const Result *result) {
    if (!tally->machine_failed &&
        (result->machine_failed || (result->status == STATUS_SKIPPED && !*tally->complaint)))
        TEXT_SET(tally->complaint, "%s", result->detail);
    tally->statuses[result->status]++;
    tally->machine_failed |= result->machine_failed;
}

// Rows may have gone to a file, so anything but success also gets a line on stderr.
static int conclude(const Tally *tally) {
    const int *count = tally->statuses;
    char failures[128] = "";
    for (Status status = 0; status <= STATUS_SKIPPED; status++)
        if (is_failure(status) && count[status])
            TEXT_APPEND(failures, "%s%d %s", *failures ? ", " : "", count[status],
                        status_name(status));
    if (*failures)
        notice("failed cases: %s", failures);
    if (tally->machine_failed) {
        notice("not every case could run: %s", tally->complaint);
        return EXIT_MACHINE_FAILED;
    }
    if (*failures)
        return EXIT_KERNEL_FAILED;
    if (count[STATUS_OK] || count[STATUS_UNCHECKED] || !count[STATUS_SKIPPED])
        return 0;
    notice("no case could run%s%s", *tally->complaint ? ": " : "", tally->complaint);
    return EXIT_USAGE;
}

// Rows that are already there count towards the exit code, as they would have in one run. A skipped
// case is tried again, since memory or a tool may have been lacking.
static void drop_finished(List *list, List *finished, Tally *tally) {
    Job *jobs = list->items;
    Finished *row = NULL;
    int kept = 0, found = 0;
    bool starts_row = true;
    for (int i = 0; i < list->count; i++) {
        if (starts_row && (row = resume_claim(finished, jobs[i].id))) {
            row->is_open = row->status == STATUS_SKIPPED;
            tally->statuses[row->status] += !row->is_open;
            found++;
        }
        starts_row = !jobs[i].has_rival;
        jobs[i].skipped = row;
        if (!row || row->is_open)
            jobs[kept++] = jobs[i];
    }
    list->count = kept;
    if (finished->count)
        notice("resuming: %d of the file's %d rows belong to this sweep; %d cases are left", found,
               finished->count, kept);
}

// The file is left as it is for as long as its skipped cases are skipped again.
static void record(Output *output, const Row *row, Finished *earlier) {
    if (earlier && earlier->is_open && row->result.status == STATUS_SKIPPED) {
        earlier->is_open = false;
        return;
    }
    if (earlier && earlier->is_open)
        output_drop_open_rows(output);
    output_row(output, row);
}

static Row run_job(const Job *jobs, int count) {
    Row row = job_row(jobs);
    Result *result = &row.result;
    if (job_can_run(jobs, result)) {
        const Device device = result->device;
        *result = supervisor_run(jobs, count);
        if (!*result->device.name)
            result->device = device;
    }
    if (result->restated)
        row.request.problem = result->problem;
    if (!result->tile.m && result->status == STATUS_SKIPPED)
        result->tile = row.request.tile;
    if (!*result->chosen && result->status != STATUS_SKIPPED &&
        strcmp(row.request.kernel, jobs->kernel.name) != 0)
        TEXT_SET(result->chosen, "%s", row.request.kernel);
    return row;
}

// For --tile best. A tile that fails beats all others: a fault must not hide behind a winner.
static bool beats(const Result *rival, const Result *holder) {
    if (is_failure(holder->status) || is_failure(rival->status))
        return !is_failure(holder->status);
    return status_has_speed(rival->status) &&
           (!status_has_speed(holder->status) || rival->time_us < holder->time_us);
}

int run_jobs(List *list, Output *output) {
    Tally tally = {0};
    drop_finished(list, &output->finished, &tally);
    const Job *jobs = list->items;
    bool prints = false;
    for (int i = 0; i < list->count; i++) {
        const Row row = job_row(&jobs[i]);
        report_make_room(&output->report, &row);
        prints |= row.request.print || row.request.explain;
    }
    output_header(output);
    progress_start(prints ? 0 : list->count); // it would garble their text
    Row best;
    for (int i = 0; i < list->count; i++) {
        progress_advance(i);
        progress_draw();
        const Row row = run_job(&jobs[i], list->count - i);
        if (i == 0 || !jobs[i - 1].has_rival || beats(&row.result, &best.result))
            best = row;
        if (jobs[i].has_rival)
            continue;
        progress_clear();
        record(output, &best, jobs[i].skipped);
        tally_add(&tally, &best.result);
    }
    return conclude(&tally);
}
