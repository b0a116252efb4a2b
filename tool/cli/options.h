// The table of options, which gives the parser, the error messages and --help.
#pragma once

#include "tool/cli/settings.h"

// Applies words[1...] to the settings. A line of cases may not hold the options of a whole run.
bool options_parse(Settings *settings, int count, char **words, bool is_case_line, Reason *why);

void options_print_help(void);
