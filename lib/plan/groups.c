#include "lib/plan/groups.h"

// The sizes of typical groups over their mean: the middles of the eighths of a log-normal
// distribution with sigma 0.5.
static const double typical_sizes[] = {0.419, 0.579, 0.707, 0.834, 0.976, 1.152, 1.406, 1.927};

double used_share_of_groups(int64_t rows, int groups) {
    return rows < groups ? (double)rows / groups : 1;
}

GroupCut cut_groups(int64_t rows, int groups, int tile, int step) {
    const double used = groups * used_share_of_groups(rows, groups), mean = (double)rows / used;
    const double weight = used / COUNT_OF(typical_sizes);
    // The fewer the groups, the less they can stray from their mean.
    const double spread = sqrt(1 - 1 / used);
    GroupCut cut = {0};
    for (int i = 0; i < COUNT_OF(typical_sizes); i++) {
        const double size = mean * (1 + (typical_sizes[i] - 1) * spread);
        const double tiles = ceil(size / tile), steps = ceil(size / step);
        cut.tiles += weight * tiles;
        cut.height += weight * steps * step;
        cut.highest = fmax(cut.highest, ceil(steps / tiles) * step);
    }
    cut.height /= cut.tiles;
    return cut;
}
