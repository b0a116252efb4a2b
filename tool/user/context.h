// What a file's comments and code say that one of its kernels or functions sets out to do.
#pragma once

#include "tool/user/source.h"

// Fills in all that the signature's parameters do not show.
void note_context(const Source *source, Signature *signature);
// Only what the file as it was saved shows, from its text and its tokens.
void note_comments(const char *start, Tokens saved, Signature *signature);
