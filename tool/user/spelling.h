// Spells a signature out as arguments by a pattern, and weighs that against the parameters' names.
#pragma once

#include "tool/user/hints.h"

typedef struct {
    int count;
    Word words[3];
} Matrices;

// The pattern says what the integer parameters are, a letter each, leaving out those that their
// names settle:
//   x y z   M, N and K in any order            b    the batch
//   r c l   the rows, columns or leading       a e  alpha and beta
//           dimension of the next matrix       n    M times N
typedef struct {
    const Signature *signature;
    const Hints *hints;
    const Problem *problem;
    Matrices matrices;
    const char *pattern;
    const Word *sides; // for x, y and z
    bool pitch_in_bytes;
} Spelling;

// False if the signature has other numbers than the pattern.
bool spelling_arguments(const Spelling *spelling, Arguments *arguments);

// Decides which order is tried first, and which is recorded where several are the same. It is
// negative if the names contradict the arguments.
int spelling_likelihood(const Spelling *spelling, const Arguments *arguments);
