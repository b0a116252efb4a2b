#include "tool/cli/job_run.h"

#include "tool/cli/resolve.h"
#include "tool/cli/supervisor.h"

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

Row job_run(const Job *jobs, int count, int part, int parts) {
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
