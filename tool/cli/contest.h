// Finds the fastest configuration of one kernel on one problem.
//
// Each has a heat, in which it is checked and roughly timed. Those that might still be the fastest
// then have a final, which is an ordinary measurement. Each ends with one row.
#pragma once

#include "tool/cli/output.h"
#include "tool/cli/tally.h"

// Runs the contest that starts with jobs[0], after `done` jobs and with `with_coming` still to run.
// Gives the number of jobs that it had.
int contest_run(Job *jobs, int done, int with_coming, Output *output, Tally *tally);
