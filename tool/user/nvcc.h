// Runs nvcc on a user's source.
//
// nvcc passes its arguments to a shell of its own, so none of the user's text may be among them.
// It compiles a copy in a scratch folder, with the macros written at its top and a link to the
// user's folder for local includes.
#pragma once

#include "tool/base/case.h"
#include "tool/user/scratch.h"

// The copy points this variable at the kernel, when the entry has template arguments.
#define ENTRY_VARIABLE "gemmbench_entry"

typedef struct {
    Scratch scratch;
    char program[PATH_MAX];
    char folder[PATH_MAX]; // the user's, with its slash
    char target[64];
    uint64_t hash; // of the compiler and its settings
} Nvcc;

// Unless this fails, nvcc_close() must follow.
bool nvcc_open(Nvcc *nvcc, const Case *request, int arch, Reason *why);
void nvcc_close(const Nvcc *nvcc);

// `options` is a few words with spaces between. The product is the scratch file `output`.
pid_t nvcc_start(const Nvcc *nvcc, const char *options, const char *output);
// What that run printed, with the user's own paths. The caller frees it.
char *nvcc_messages(const Nvcc *nvcc, const char *output);
