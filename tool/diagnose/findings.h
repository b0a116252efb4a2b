// What an investigation has found, as plain data that outlives a worker.
#pragma once

#include "lib/base/text.h"
#include "tool/base/result.h"

// From the most telling to the least, among symptoms.
typedef enum {
    FAULT_OUT_OF_BOUNDS,
    FAULT_UNWRITTEN,
    FAULT_READS_C,
    FAULT_RACE,
    FAULT_K_RANGE,
    FAULT_TRANSPOSED,
    FAULT_WRONG_INDEX,
    FAULT_STALE_SUM,
    FAULT_SCALING,
    FAULT_PRECISION,
    FAULT_LAUNCH,
    FAULT_HANG,
    FAULT_WRITES_INPUT,
    FAULT_TRANSFER,
    FAULT_COUNT
} Fault;

typedef struct {
    char evidence[512]; // empty: not found
    char cause[512];
    char place[512]; // in the source, from compute-sanitizer
} Finding;

typedef struct {
    Finding of[FAULT_COUNT];
    // One that accounts for the others, and so comes before them.
    bool has_root;
    Fault root;
    char short_grid[256]; // what the grid seems to lack, until another grid has confirmed it
    char example[256];    // of a wrong element, on small whole numbers
    bool only_edges;      // are wrong, where the tiles overhang
    bool writes_outside;  // its matrices
    bool guards_lines; // what it writes past C shows a bounds check, at or just after each line's
                       // end
    bool out_of_time;  // some experiments were left out
    char map[2048];
} Findings;

bool found(const Findings *findings, Fault fault);
bool found_any(const Findings *findings);

// Both add to what the fault already has.
void note_evidence(Findings *findings, Fault fault, const char *format, ...) PRINTF_LIKE(3);
void note_cause(Findings *findings, Fault fault, const char *format, ...) PRINTF_LIKE(3);
void note_root(Findings *findings, Fault fault);

// Sets `fault`, and `detail` if anything was found.
void findings_record(const Findings *findings, Result *result);
// Appends a paragraph for each, the most telling first.
void findings_describe(const Findings *findings, char *text, size_t size);

// Such as "C[3][5]", with the item first in a batch. For one use within an expression.
typedef struct {
    char text[80];
} Name;
// Of A or B by its index, and of C by its number.
Name element_name(const Problem *problem, Operand operand, int64_t index);
// Such as "64x32x16".
Name size_name(const Problem *problem);
