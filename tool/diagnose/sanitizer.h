// Puts a source line to a stray access or a race, where compute-sanitizer is installed.
#pragma once

#include "tool/diagnose/checkpoint.h"
#include "tool/user/subject.h"

void sanitizer_locate(const Workbench *bench, const Subject *subject, Checkpoint *progress);

// Each turns the first error in that tool's output into a place. False if there is none.
bool sanitizer_read_memcheck(const char *log, const Problem *problem, char *place, size_t size);
bool sanitizer_read_racecheck(const char *log, char *place, size_t size);
