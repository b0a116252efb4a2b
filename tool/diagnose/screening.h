// Comes before the measuring: works out how a user's code is to be called and on which problem, and
// tries it where its mistakes can do no harm.
#pragma once

#include "tool/measure/workbench.h"
#include "tool/user/subject.h"

typedef enum {
    SCREENING_PASSED,  // it is ready to be measured
    SCREENING_FAILED,  // it is for diagnose()
    SCREENING_SKIPPED, // the result is final
} Screening;

// Carries on from the checkpoint, since an experiment may have ended the last worker. It may set
// the workbench up for another problem, and then restates the result. A built-in kernel passes.
Screening screen(Workbench *bench, Subject *subject, Result *result);
