// Puts what the checkpoint holds of a failure into the row, and into words on stderr.
#pragma once

#include "tool/user/subject.h"

// Whether the launch was only our guess, and nothing in the result vouches for it.
bool no_launch_fits(void);

void give_verdict(const Subject *subject, Result *result);
