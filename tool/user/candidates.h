// Finds the host functions of a file that compute the product.
#pragma once

#include "tool/user/function.h"
#include "tool/user/source.h"

typedef struct {
    Function *list; // from malloc(), in the file's order
    int count;
    char seen[384]; // the others that were looked at, by name
} Candidates;

// Those that the entry names, or else those that a user would mean. False only if the file does not
// compile. Free the list even then.
bool candidates_find(Source *source, Candidates *found, Reason *why);
// Drops those that would serve the case worse than their kernel alone.
void candidates_yield_to_kernel(const Source *source, Candidates *found);
bool candidates_file_compiles(Source *source, Reason *why);
