// --trace: runs the user's command with cuBLASLt's log turned on.
#pragma once

#include "tool/cli/workload.h"

// Adds the products of the command and of every process that it starts. False if there are none.
bool trace_command(Workload *workload, const Settings *settings, Reason *why);
