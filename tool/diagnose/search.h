// Tries the launches of a user's kernel. All progress is kept in the checkpoint.
#pragma once

#include "tool/diagnose/sandbox.h"
#include "tool/user/subject.h"

Launches *search_launches(void);
void search_use_launch(Subject *subject, int index);

// Tries those from `first` to before `end` that are still untried. Gives one that is right, or -1.
int search_right(Sandbox *sandbox, Subject *subject, int first, int end);

// Of the launches that keep what the user stated, the one whose result is most like the right one.
int search_closest(Sandbox *sandbox, Subject *subject);

// Runs the exact pass against each guard page. A stray access ends the worker.
Trial try_guard_pages(Sandbox *sandbox, Runner *runner);
