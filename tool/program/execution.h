// Runs a program under the recorder.
#pragma once

#include "lib/base/device.h"
#include "tool/user/compile.h"

// Gives the recording's text, from malloc(), and shows the program's output on stderr. NULL, with
// the reason, if nothing can be recorded here.
char *execute_program(const Case *request, const Compiled *compiled, const Device *device,
                      Reason *why);

// --- places.c ---

// The same text, from malloc(), with a place in the user's file in place of each stack.
char *recording_with_places(const char *text, const Scratch *scratch, const char *executable,
                            const char *user_path);
