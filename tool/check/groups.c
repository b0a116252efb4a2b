#include "tool/check/groups.h"

#include "tool/check/inputs.h"

// Of the logarithm of a group's size.
#define SIZE_DEVIATION 0.5

static double dealt_weight(uint64_t seed, int group) {
    return exp(SIZE_DEVIATION * random_normal(scramble(scramble(seed ^ 'G') + (uint64_t)group)));
}

void groups_settle(const Case *request, int32_t ends[GROUP_LIMIT]) {
    const Problem *problem = &request->problem;
    double total = 0, so_far = 0;
    int32_t given = 0;
    memset(ends, 0, GROUP_LIMIT * sizeof *ends);
    for (int group = 0; group < problem->groups; group++) {
        ends[group] = given += request->group_sizes[group];
        total += dealt_weight(request->seed, group);
    }
    for (int group = 0; group < problem->groups && given != problem->m; group++) {
        so_far += dealt_weight(request->seed, group);
        ends[group] = (int32_t)rint(so_far / total * (double)problem->m);
    }
}

int group_of_row(const int32_t *ends, int64_t row) {
    int group = 0;
    while (ends[group] <= row)
        group++;
    return group;
}

int group_count(const Problem *problem) {
    return MAX(problem->groups, 1);
}

Band band_in_group(const Problem *problem, const int32_t *ends, Band band, int group) {
    if (!problem->groups)
        return band;
    const int64_t end = MIN(ends[group], band.first_row + band.rows);
    band.first_row = MAX(group ? ends[group - 1] : 0, band.first_row);
    band.rows = MAX(end - band.first_row, 0);
    return band;
}

ReferenceJob job_in_group(const ReferenceJob *job, const int32_t *ends, int group) {
    const Problem *problem = &job->factors.problem;
    ReferenceJob part = *job;
    part.factors.group = group;
    part.band = band_in_group(problem, ends, job->band, group);
    if (part.band.rows)
        part.sums += (part.band.first_row - job->band.first_row) * real_width(problem);
    return part;
}
