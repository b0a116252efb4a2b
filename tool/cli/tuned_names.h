// Works out how each tuned name reaches a kernel: as a macro, as a template's argument, or only
// through the launch.
#pragma once

#include "tool/cli/job.h"

// Sets the job's macros. Where the names are a template's parameters and the entry does not give
// them, it becomes one that does. False if that cannot be done.
bool tuned_names_settle(Job *job, Reason *why);
