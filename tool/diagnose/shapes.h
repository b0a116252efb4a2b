// Where no size is given: tries a subject on other shapes, finds its limits, and picks the size at
// which it is timed.
#pragma once

#include "tool/diagnose/search.h"

typedef struct {
    Problem problem;        // to measure, or else to diagnose
    const Attempt *failure; // on that problem; NULL if there was none
    bool grid_is_short;     // it is right there with one more block along each side
    bool fails_by_scales;   // with alpha 1 and its usual beta, it is right
    char limits[sizeof((Result){0}.limits)];
    char reason[sizeof((Attempt){0}.why) + 64]; // for the limits
} Shapes;

// `first` is how the candidate did on its own problem.
Shapes try_shapes(Sandbox *sandbox, Subject *subject, const Candidate *candidate,
                  const Attempt *first);
