// Says what is wrong with a subject that has failed.
#pragma once

#include "tool/measure/trial.h"
#include "tool/user/subject.h"

// `failure` is the trial that failed in the measuring, or NULL if the screening failed. The worker
// is spent afterwards: a wrong kernel may have written anywhere, the kept references included.
void diagnose(Workbench *bench, Subject *subject, const Trial *failure, Result *result);
