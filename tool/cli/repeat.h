// From a job back to options.
#pragma once

#include "tool/cli/job.h"

// The shell command that runs this job alone. It leaves out what is at its default.
void repeat_command(char command[CELL_BYTES], const Job *job);
