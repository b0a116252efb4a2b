// What a run's rows add up to: its exit code, and its last words on stderr.
#pragma once

#include "tool/cli/job.h"

// EXIT_MACHINE_FAILED, 3, comes before both.
enum { EXIT_KERNEL_FAILED = 1, EXIT_USAGE = 2 };

// It starts zeroed.
typedef struct {
    int statuses[STATUS_SKIPPED + 1];
    bool machine_failed;
    char complaint[sizeof((Result){0}.detail)]; // why the machine failed, or else the first skip
    bool was_shared, was_paused;
    List verdicts, costs, rankings;
    int spoken_rows; // those that the verdicts cover
} Tally;

void tally_add(Tally *tally, const Job *job, const Row *row);
// A row that --resume found.
void tally_add_earlier(Tally *tally, const Job *job, const Finished *earlier);
// Gives the exit code, and frees the tally's lists.
int tally_conclude(Tally *tally);
