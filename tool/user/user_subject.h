// Makes a subject of a user's file.
#pragma once

#include "tool/measure/workbench.h"
#include "tool/user/compile.h"
#include "tool/user/subject.h"

// Starts compiling the file.
void user_subject_prepare(const Case *request, const Device *device);

// Comes before the workbench, since the file may change a default type to that of its pointers.
// NULL, with the reason, if there is nothing to run.
const Compiled *user_subject_compile(Case *request, bool allows_main, Result *result, Reason *why);

// Of anything but a program.
bool user_subject_open(const Workbench *bench, const Compiled *compiled, Subject *subject,
                       Reason *why);
