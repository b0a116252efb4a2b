// What a program's row says, where the checks do not say it.
#pragma once

#include "tool/diagnose/findings.h"
#include "tool/program/conclusion.h"

#define ADVICE "; to judge a kernel by itself, give --size"

// Makes the row `wrong`, and explains it on stderr.
void report_findings(const Case *request, const Findings *findings, Result *result);
// Whether it got none of the input that it asks for, and so may do anything.
bool lacked_input(const Program *program);
// For a program with no product. False if it just launches nothing, so that the file is better
// judged by its kernels.
bool describe_no_product(const Program *program, const Case *request, Result *result);
void describe_unclear(const Pipeline *pipeline, const Conclusion *conclusion, Result *result);
void note_limits(const Pipeline *pipeline, const Conclusion *conclusion, Result *result);
// A kernel may be right while the host has put the wrong data in its place, which only the
// program's own check can see. If that fails, and no other row can account for it, the row is not
// `ok`.
void heed_own_check(const Program *program, const Case *request, Result *result);
