#include "tool/cli/kind_options.h"

#include "tool/cli/values.h"

#include <stdlib.h>

enum { B_TRANSPOSED = 1, A_TRANSPOSED = 2, B_CONJUGATED = 4, A_CONJUGATED = 8 };

bool parse_layout(const char *text, int *layout, Reason *why) {
    static const int of_b[] = {0, B_TRANSPOSED, B_TRANSPOSED | B_CONJUGATED};
    const int index = find_name(text, "nn nt nc tn tt tc cn ct cc");
    if (index < 0)
        return refuse(why, "'%.40s' is not a layout", text);
    *layout = of_b[index / 3] * A_TRANSPOSED | of_b[index % 3];
    return true;
}

int layout_of(const Problem *problem) {
    return problem->a_transposed * A_TRANSPOSED | problem->b_transposed * B_TRANSPOSED |
           problem->a_conjugated * A_CONJUGATED | problem->b_conjugated * B_CONJUGATED;
}

void layout_apply(int layout, Problem *problem) {
    problem->a_transposed = layout & A_TRANSPOSED;
    problem->b_transposed = layout & B_TRANSPOSED;
    problem->a_conjugated = layout & A_CONJUGATED;
    problem->b_conjugated = layout & B_CONJUGATED;
}

int64_t groups_rows(Groups groups) {
    int64_t rows = 0;
    for (int i = 0; groups.sizes && i < groups.count; i++)
        rows += groups.sizes[i];
    return rows;
}

static bool parse_group_sizes(const char *text, Groups *groups, Reason *why) {
    int32_t sizes[GROUP_LIMIT];
    int count = 0;
    for (bool more = true; more; count++) {
        if (count == GROUP_LIMIT)
            return refuse(why, "there are more than %d groups, the limit", GROUP_LIMIT);
        const size_t length = strcspn(text, "+");
        char *item = copy_trimmed(text, length);
        uint64_t rows;
        const bool parsed = parse_whole(item, 0, SIDE_LIMIT, &rows, why);
        free(item);
        if (!parsed)
            return false;
        sizes[count] = (int32_t)rows;
        more = text[length];
        text += length + more;
    }
    *groups = (Groups){count, lasting_copy(sizes, count * sizeof *sizes)};
    return (groups_rows(*groups) > 0 && groups_rows(*groups) <= SIDE_LIMIT) ||
           refuse(why, "the groups together must have from 1 to %d rows", SIDE_LIMIT);
}

bool parse_groups(const char *text, Groups *groups, Reason *why) {
    if (strchr(text, '+'))
        return parse_group_sizes(text, groups, why);
    uint64_t count = 0;
    const bool parsed = !find_name(text, "none") || parse_whole(text, 1, GROUP_LIMIT, &count, why);
    *groups = (Groups){.count = (int)count};
    return parsed;
}

bool parse_scaling(const char *text, Scaling *scaling, Reason *why) {
    const int index = find_name(text, "none row block");
    *scaling = MAX(index, SCALING_NONE);
    return index >= 0 || refuse(why, "'%.40s' is unknown", text);
}
