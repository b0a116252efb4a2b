// Makes a subject of a user's file.
#pragma once

#include "bench/subject.h"
#include "user/compile.h"

// Comes before the workbench, since the kernel may change a default type to that of its pointers.
bool user_subject_compile(Case *request, Compiled *compiled, Result *result, Reason *why);

bool user_subject_open(const Workbench *bench, const Compiled *compiled, Subject *subject,
                       Reason *why);
