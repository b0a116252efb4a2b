// Reads back the rows of an earlier run, to learn which cases it finished.
#pragma once

#include "lib/base/text.h"
#include "report.h"
#include "tool/base/list.h"

typedef struct {
    uint64_t case_id;
    Status status;
    bool claimed;
    bool is_open;      // it was skipped, and its case is yet to be tried again
    size_t start, end; // in the file
} Finished;

// Fills the list, and sets `whole` to the size of the text without a last row that was cut short.
bool resume_read(const char *text, size_t size, ReportFormat format, List *finished, size_t *whole,
                 Reason *why);

// Finds a row for the case that no other has claimed: a case asked for twice needs two rows.
Finished *resume_claim(List *finished, uint64_t case_id);
