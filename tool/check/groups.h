// Which rows fall into which group.
#pragma once

#include "tool/base/case.h"
#include "tool/check/reference.h"

// The row after each group's last: from the sizes that were given, or else dealt by the seed.
void groups_settle(const Case *request, int32_t ends[GROUP_LIMIT]);

int group_of_row(const int32_t *ends, int64_t row);

// A problem with no groups counts as one that has all rows.
int group_count(const Problem *problem);
// The band's rows that are in the group, which may be none.
Band band_in_group(const Problem *problem, const int32_t *ends, Band band, int group);
// The same for a job, whose sums go where the whole job has them.
ReferenceJob job_in_group(const ReferenceJob *job, const int32_t *ends, int group);
