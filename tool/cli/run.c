#include "tool/cli/run.h"

#include "tool/base/notice.h"
#include "tool/cli/bench.h"
#include "tool/cli/contest.h"
#include "tool/cli/job_run.h"
#include "tool/cli/progress.h"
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
    int kept = 0, left = 0, found = 0, old = 0, done = 0;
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
        left += done < count_parts(rows);
        // A ranking needs its finished rows too.
        if (done < count_parts(rows) || jobs[i].contest)
            jobs[kept++] = jobs[i];
    }
    list->count = kept;
    if (earlier->rows.count)
        notice("resuming: %d of the file's %d rows belong to this sweep; %d cases are left", found,
               earlier->rows.count, left);
    if (old)
        notice("%d of those rows have an earlier format, so an earlier version's kernels and "
               "timing made "
               "them; they count as done, and a new file would measure them again",
               old);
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
        const Row row = job_run(&rivals->jobs[i], rivals->with_coming - i, part, rivals->parts[i]);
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
    Job *jobs = list->items;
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
        i += jobs[i].contest ? contest_run(&jobs[i], i, list->count - i, output, &tally)
                             : run_case(&jobs[i], list->count - i, output, &tally);
    }
    return tally_conclude(&tally);
}
