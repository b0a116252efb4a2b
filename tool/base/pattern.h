// The kinds of data that a matrix can be filled with.
#pragma once

typedef enum {
    PATTERN_UNIFORM,
    PATTERN_NORMAL,
    PATTERN_POSITIVE,
    PATTERN_WIDE,
    PATTERN_INTS,
    PATTERN_SEQ,
    PATTERN_ONES,
    PATTERN_ZEROS,
    PATTERN_OUTLIERS,
    PATTERN_HUGE,
    PATTERN_SUBNORMAL,
    PATTERN_GAPS,
    PATTERN_NONFINITE,
    PATTERN_RELU,
    PATTERN_HEAVY,
    PATTERN_TRIANGULAR,
    PATTERN_INIT_COUNT, // --init offers those above; the rest are the checker's own
    PATTERN_EXACT = PATTERN_INIT_COUNT,
    PATTERN_PRECISION,
    PATTERN_COUNT
} Pattern;

const char *pattern_name(Pattern pattern);
const char *pattern_summary(Pattern pattern);
