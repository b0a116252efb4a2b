// Runs one call of a case's kernel under an NVIDIA tool, in a fresh copy of this program.
#pragma once

#include "tool/measure/workbench.h"
#include "tool/user/subject.h"

// The copy is started as `gemmbench --launch-once FILE`, and the file holds this, followed by the
// subject's attachment.
typedef struct {
    Case request;
    Launch launch;
    bool brief;     // one block's first few barriers: enough for racecheck, which is very slow
    double seconds; // it gives up after so long
    char folder[4096];
} Replay;

// The copy prints this, then the addresses of A, B and C.
#define REPLAY_ADDRESSES "operands at"

// `tool` is a program's name and its options. Gives all that it printed, which the caller frees, or
// NULL if it is not installed. The machine is vacated for the copy, which may need all of it.
char *replay_under(const char *const *tool, const Workbench *bench, const Subject *subject,
                   bool brief, double seconds);

// The copy's side. The attachment is from malloc().
bool replay_load(const char *path, Replay *replay, Blob *attachment);
bool replay_call(const Replay *replay, Workbench *bench, Subject *subject);
