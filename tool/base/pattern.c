#include "tool/base/pattern.h"

static const struct {
    const char *name, *summary;
} patterns[PATTERN_COUNT] = {
    [PATTERN_UNIFORM] = {"uniform", "-1 to 1; integers: the full range"},
    [PATTERN_NORMAL] = {"normal", "Gaussian with mean 0"},
    [PATTERN_POSITIVE] = {"positive", "0 to 1; integers: 0 to the largest"},
    [PATTERN_WIDE] = {"wide", "magnitudes over many decades"},
    [PATTERN_INTS] = {"ints", "whole numbers from 0 to 4"},
    [PATTERN_SEQ] = {"seq", "1, 2, 3... along the rows of each operand"},
    [PATTERN_ONES] = {"ones", "all 1"},
    [PATTERN_ZEROS] = {"zeros", "all 0"},
    [PATTERN_OUTLIERS] = {"outliers", "one huge element in each row of A, which meets zeros in B"},
    [PATTERN_HUGE] = {"huge", "A near overflow, B small enough to keep C finite"},
    [PATTERN_SUBNORMAL] = {"subnormal", "A subnormal, B large"},
    [PATTERN_GAPS] = {"gaps", "uniform, with rows of A and columns of B that are all 0"},
    [PATTERN_NONFINITE] = {"nonfinite", "uniform, with a few Inf and NaN"},
    [PATTERN_RELU] = {"relu", "normal, with A's negative elements set to 0"},
    [PATTERN_HEAVY] = {"heavy", "heavy tails: Student's t with 3 degrees of freedom"},
    [PATTERN_TRIANGULAR] = {"triangular", "normal, with A lower triangular"},
    [PATTERN_EXACT] = {"exact", "whole numbers whose sums are exact in any order"},
    [PATTERN_PRECISION] = {"precision", "reals at no more than 256 positions along K"},
};

const char *pattern_name(Pattern pattern) {
    return patterns[pattern].name;
}

const char *pattern_summary(Pattern pattern) {
    return patterns[pattern].summary;
}
