// The grammars of --layout, --groups and --scales, which tables of shapes use too.
#pragma once

#include "lib/base/problem.h"
#include "lib/base/text.h"

typedef struct {
    int count;
    const int32_t *sizes; // kept for the life of the process; NULL: they are dealt by the seed
} Groups;

// A layout is a number that says which of A and B are transposed and conjugated. 0 is nn.
bool parse_layout(const char *text, int *layout, Reason *why);
int layout_of(const Problem *problem);
void layout_apply(int layout, Problem *problem);

// G, or each group's rows joined by +, or none.
bool parse_groups(const char *text, Groups *groups, Reason *why);
// The rows of all groups together; 0 if they are yet to be dealt.
int64_t groups_rows(Groups groups);

bool parse_scaling(const char *text, Scaling *scaling, Reason *why);
