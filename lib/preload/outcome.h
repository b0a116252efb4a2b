// What becomes of a call: it is ours, or there is a reason to leave it to cuBLAS.
#pragma once

typedef enum {
    OUTCOME_OURS, // or, on the way, nothing speaks against it yet
    OUTCOME_SMALL,
    OUTCOME_NO_GAIN,
    OUTCOME_PEDANTIC,
    OUTCOME_UNKNOWN, // a type, mode or attribute that we lack, or an argument for cuBLAS to refuse
    OUTCOME_OTHER_GPU,
    OUTCOME_OTHER_CONTEXT,
    OUTCOME_NO_MEMORY,
    OUTCOME_FAILED,
    OUTCOME_SPOILT, // it failed after it had begun on a C that cuBLAS would have to read
    OUTCOME_COUNT
} Outcome;
