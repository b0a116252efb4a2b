// What the full and the rough estimate of `skinny` and `tiny` share.
#pragma once

#include "lib/plan/narrow.h"

// What a block asks of its SM.
typedef struct {
    double issued;     // warps' instructions
    double turns;      // of the shared memory's banks
    double arithmetic; // clocks
} Work;

static inline double fourth_power(double x) {
    return x * x * (x * x);
}

static inline double fourth_root(double x) {
    return sqrt(sqrt(x));
}

// Times that overlap add up as fourth powers. That is near the largest, and above it where they are
// close: nothing overlaps perfectly.
static inline double overlapped(double x, double y, double z) {
    return fourth_root(fourth_power(x) + fourth_power(y) + fourth_power(z));
}

static inline double busy_clocks(const NarrowCosts *fit, Work work) {
    return overlapped(work.issued * fit->issue, work.turns, work.arithmetic);
}

static inline Work work_plus(Work work, double times, Work more) {
    return (Work){work.issued + times * more.issued, work.turns + times * more.turns,
                  work.arithmetic + times * more.arithmetic};
}

// A warp's, to read and convert a slice of a worker's `part` rows or columns.
Work reading_work(const Product *product, bool tensor, const Window *window, int part, int slice);
// A warp's, for one k of one element of a worker's part of C.
Work multiplying_work(const Product *product, bool tensor);
// A block's, to load a window.
Work loading_work(const NarrowCosts *fit, const Window *window, bool halves);
// Of the second kernel.
double gather_clocks(const Product *product, int splits);
