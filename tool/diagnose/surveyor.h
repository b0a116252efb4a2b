// What the two halves of a survey share: survey.c learns the problem, and survey_blocks.c the
// launch.
#pragma once

#include "tool/diagnose/survey.h"
#include "tool/diagnose/tiles.h"
#include "tool/user/orders.h"

typedef struct {
    const Case *asked;
    const Subject *subject;
    const Device *device;
    Prober prober;
    Problem shape; // the probes' problem, as the kernel sees it
    Order orders[ORDER_LIMIT];
    int order_count;
    const char *args; // under which it writes to C
    bool is_fixed;    // its size is its own
    Blocks blocks;
    int measured_count;
    Measured measured[BLOCK_LIMIT];
    Survey survey;
} Surveyor;

// Learns all but the tiling, from a block that need not be the right one. Gives its footprint.
Footprint get_acquainted(Surveyor *self, const Tiling *tiling);
// `rows` is how many a whole grid wrote, or 0 if that is unknown.
void note_fixed_size(Surveyor *self, const Footprint *print, int64_t rows);

void survey_kernel(Surveyor *self);
