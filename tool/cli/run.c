#include "tool/cli/run.h"

#include "tool/base/notice.h"
#include "tool/cli/bench.h"
#include "tool/cli/progress.h"
#include "tool/cli/resolve.h"
#include "tool/cli/supervisor.h"
#include "tool/cli/tally.h"

// A new release changes the built-in kernels' source, and with it every id. Their rows of an
// earlier format still count, or no sweep could be finished across the upgrade.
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
            old += row->is_old && !row->is_open;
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
        notice("%d of those rows have an earlier format, so an earlier version's kernels and "
               "timing made "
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
        if (!parts || result_beats(&row.result, &best->result))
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
    return tally_conclude(&tally);
}
