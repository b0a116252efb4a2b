// What gemmbench_launch() must keep to besides a right result. Each notes a breach in the findings.
#pragma once

#include "tool/diagnose/findings.h"
#include "tool/diagnose/sandbox.h"

// These must be the launcher's first calls. The sandbox stays open, since it may keep its
// addresses.
Trial takes_new_pointers(Sandbox *sandbox, Runner *runner, Findings *findings);
Trial keeps_to_its_stream(Workbench *bench, Runner *runner, Findings *findings);
