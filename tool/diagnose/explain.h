// --explain: what limits a kernel that has been timed.
#pragma once

#include "tool/machine/gpu/probe.h"
#include "tool/measure/workbench.h"
#include "tool/user/subject.h"

// On stderr.
void explain(Workbench *bench, const Subject *subject, const Result *result);

// The parts, each of which appends lines to `text`.
void explain_usage(const Usage *usage, const Device *device, char *text, size_t size);
void explain_bound(const Problem *problem, const Result *result, char *text, size_t size);
// From ncu's CSV. False if that holds no counters.
bool explain_counters(const char *log, const Problem *problem, char *text, size_t size);
