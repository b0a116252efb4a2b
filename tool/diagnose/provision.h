// Tells a limit from a fault. A limit is a size that the code makes no provision for: it runs over
// the edge, stops short of it, or refuses. Code that deals with the edge, and does so wrongly, has
// a fault.
#pragma once

#include "tool/diagnose/findings.h"
#include "tool/diagnose/sandbox.h"

// For a subject that is wrong on the sandbox's odd sizes, with those findings.
bool provides_for_odd_sizes(Sandbox *sandbox, const Subject *subject, const Findings *findings);
