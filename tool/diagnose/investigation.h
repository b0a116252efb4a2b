// Takes a subject from its first launch to a verdict, and says what is wrong if it fails.
#pragma once

#include "tool/measure/trial.h"
#include "tool/user/subject.h"

// Checks the subject, times it and fills in the result if it passes.
typedef Trial Examination(Workbench *bench, Subject *subject, Result *result);

// Carries on from the notebook, since an experiment may have ended the last worker. False if the
// subject failed in a way that may have damaged this one.
bool investigate(Workbench *bench, Subject *subject, Examination *examine, Result *result);
