// --accelerate: becomes the user's command, with lib/preload loaded into it.
#pragma once

// The words, if any, end in NULL. It returns, with the exit code, only if the command cannot be
// started.
int accelerate_command(char **command);
