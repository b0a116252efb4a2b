// Launches of one kernel on the same allocations are either pieces of one product, or each a
// product of its own.
#pragma once

#include "tool/program/study.h"

bool are_pieces(const Surveyor *surveyor, const List *family, bool same_pointers);
