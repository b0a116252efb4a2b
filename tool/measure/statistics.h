#pragma once

double mean(const double *values, int count);
// Both sort the values, of which there must be at least one.
double median(double *values, int count);
// Half the range that holds the middle half of the values, as a percentage of their median.
double spread_pct(double *values, int count);
