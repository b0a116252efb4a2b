#include "tool/measure/statistics.h"

#include <stdlib.h>

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, int count, double fraction) {
    const double position = fraction * (count - 1);
    const int below = (int)position;
    return below + 1 < count
               ? sorted[below] + (position - below) * (sorted[below + 1] - sorted[below])
               : sorted[below];
}

double mean(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

double median(double *values, int count) {
    qsort(values, count, sizeof *values, ascending);
    return quantile(values, count, 0.5);
}

double spread_pct(double *values, int count) {
    const double middle = median(values, count);
    return 50 * (quantile(values, count, 0.75) - quantile(values, count, 0.25)) / middle;
}
