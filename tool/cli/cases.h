// The file of --cases: a line of options for each case or sweep.
#pragma once

#include "tool/cli/sweep.h"

// Adds the file's lines to the sweep, each on top of the settings of the command line.
bool cases_read(const Settings *defaults, Sweep *sweep, Reason *why);

// Splits a line in place into words (of char *), with a shell's quotes, backslashes and comments
// but none of its expansions.
bool split_words(char *line, List *words, Reason *why);
