// The rows of an earlier run, which say what cases it finished.
#pragma once

#include "lib/base/text.h"
#include "report.h"
#include "tool/base/list.h"

typedef struct Finished {
    uint64_t case_id;
    int part, parts; // as Case.part and Result.parts
    Status status;
    double time_us, cublas_us; // for a workload's totals
    bool is_old;               // of an earlier format
    bool claimed;
    bool is_open; // it was skipped, and its case is yet to be tried again
    size_t start; // in the file
    // For a ranking of --tune.
    bool is_final;
    Type type, out;
    double vs_cublas;

    struct Finished *next; // the next part that the same job has claimed
} Finished;

typedef struct {
    List rows;              // of Finished, by case and part
    List old_source_hashes; // of uint64_t: those of built-in kernels in old rows
    size_t whole;           // the size of the text without a last line that was cut short
    const char *line_end;   // the file's own
    bool has_header;        // in CSV
    bool lacks_line_end;    // after its last whole line
    bool lacks_new_columns; // in any line
} Earlier;

bool resume_read(const char *text, size_t size, ReportFormat format, Earlier *earlier, Reason *why);

// Claims a row for each part of the case that has one, and returns the first, or NULL. No row is
// claimed twice: a case asked for twice needs two rows.
Finished *resume_claim(Earlier *earlier, uint64_t case_id);

// The text that was read, with every column in each line and without the rows that are open, which
// are then closed. The caller frees it.
char *resume_rewrite(const char *text, ReportFormat format, Earlier *earlier, size_t *size);
void resume_free(Earlier *earlier);
