#include "tool/cli/tally.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/cli/costs.h"
#include "tool/cli/ranking.h"
#include "tool/cli/verdict.h"

#include <stdlib.h>
#include <unistd.h>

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

void tally_add(Tally *tally, const Job *job, const Row *row) {
    const Result *result = &row->result;
    warn_of_disturbance(tally, result->disturbed);
    if (!tally->machine_failed &&
        (result->machine_failed || (result->status == STATUS_SKIPPED && !*tally->complaint)))
        TEXT_SET(tally->complaint, "%s", result->detail);
    tally->statuses[result->status]++;
    tally->machine_failed |= result->machine_failed;
    if (job->calls)
        costs_add(&tally->costs, job, row);
    if (row->request.is_user_kernel && !job->contest && isatty(STDERR_FILENO)) {
        verdicts_add(&tally->verdicts, row);
        tally->spoken_rows++;
    }
}

void tally_add_earlier(Tally *tally, const Job *job, const Finished *earlier) {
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

int tally_conclude(Tally *tally) {
    costs_print(&tally->costs);
    const int code = exit_code(tally);
    complain(tally, code);
    verdicts_print(&tally->verdicts);
    for (int i = 0; i < tally->rankings.count; i++)
        ranking_print(&LIST_AT(&tally->rankings, Ranking, i));
    free(tally->rankings.items);
    return code;
}
