// The user's own A and B, from the .npy files of Case.input_paths.
#pragma once

#include "lib/base/text.h"
#include "tool/base/case.h"
#include "tool/check/inputs.h"

// From the files' headers alone, sets the size, batch, type and layout that were not stated, and
// marks them as stated. It leaves `out` alone. False, with one line, for a file that cannot be read
// or does not match the other or what was stated. With no files it changes nothing.
//
// An array has the shape that the mathematics gives it, however it is then stored: A is M x K, or
// batch x M x K. Beside a batch, a single matrix is shared unless it was given a stride. With
// groups, B is groups x K x N.
bool input_files_settle(Case *request, Reason *why);

// An operand's file, converted to the problem's type. `given->elements` is on the host, from
// malloc(), and has `bytes` bytes.
bool input_files_load(const Case *request, Operand operand, Given *given, size_t *bytes,
                      Reason *why);
