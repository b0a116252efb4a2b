// Counts this process's calls, and says on stderr at its exit what became of them.
#pragma once

#include "lib/preload/outcome.h"

void account_count(Outcome outcome);
// The first is the one that is told.
void account_note_failure(const char *reason);
