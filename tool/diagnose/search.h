// Tries a subject's candidates. All progress is kept in the checkpoint.
#pragma once

#include "tool/diagnose/candidates.h"
#include "tool/diagnose/sandbox.h"

// How like the right result another is: the share of it that is right, plus their correlation.
#define CLOSENESS_EXACT 2

// The current case's. A subject that is not inferred has one, with no tiling.
Candidates *search_candidates(void);
Launch candidate_launch(const Candidate *candidate, const Subject *subject, const Problem *problem);

// Sets the workbench, the sandbox and the subject up for a call.
void pose(Sandbox *sandbox, Subject *subject, const Problem *problem, const Launch *launch);

// Runs the exact pass between margins, on the staggered build and against guard pages, unless the
// attempt has been made already.
void attempt_once(Sandbox *sandbox, Subject *subject, const Candidate *candidate,
                  const Problem *problem, Attempt *attempt);

// Tries the candidates from `first` to before `end`. Gives one that is right, or -1.
int search_right(Sandbox *sandbox, Subject *subject, int first, int end);

// Of the faithful candidates, the one whose result is most like the right one.
int search_closest(Sandbox *sandbox, Subject *subject);

// Makes a call against each guard page, on whatever lies there. A stray access ends the worker.
void touch_guard_pages(Sandbox *sandbox, Runner *runner);
