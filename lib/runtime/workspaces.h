// Device memory for plans. Calls on one stream run one after another, and so share a workspace.
#pragma once

#include "lib/runtime/gpu.h"
#include "lib/runtime/lru.h"

typedef struct {
    char *memory;
    size_t bytes;
} Workspace;

typedef struct {
    LruEntry entry;
    Workspace workspace;
} StreamWorkspace;

typedef struct {
    const Gpu *gpu;
    Lru streams;
    int stream_limit;
    _Atomic double short_until; // on clock_seconds()
    // A guest keeps only a small workspace for each stream. A larger one is borrowed for a call
    // from a pool, whose idle memory the driver takes back when another allocation would fail.
    bool is_guest;
    CUmemoryPool pool; // NULL if the GPU has none
} Workspaces;

// What a call needs, and what a workspace may grow to on its account.
typedef struct {
    size_t bytes, limit;
} Need;

void workspaces_start(Workspaces *workspaces, const Gpu *gpu, int stream_limit, bool is_guest);
void workspaces_end(Workspaces *workspaces);

// For a while after memory has run out, no large workspace is tried for: a failure is slow.
void workspaces_note_shortage(Workspaces *workspaces, bool is_short);
bool workspaces_are_short(const Workspaces *workspaces);

// Makes the successor of a workspace of `old_bytes`. It is ready for later work on the stream.
bool workspace_create(Workspaces *workspaces, Need need, size_t old_bytes, CUstream stream,
                      Workspace *workspace, Reason *why);
void workspace_destroy(const Workspaces *workspaces, Workspace *workspace);
bool workspace_zero_counters(const Gpu *gpu, void *memory, CUstream stream, Reason *why);

// The workspace of a stream that is not being captured. It is locked, since the steps of two
// threads' calls must not mingle on one stream. NULL, with the reason, if it cannot be had.
StreamWorkspace *stream_workspace_lock(Workspaces *workspaces, CUstream stream, Need need,
                                       Reason *why);
void stream_workspace_unlock(Workspaces *workspaces, StreamWorkspace *held);

bool workspace_is_borrowed(const Workspaces *workspaces, size_t bytes);
// Both happen in the order of a stream that is not being captured.
bool workspace_borrow(Workspaces *workspaces, size_t bytes, CUstream stream, char **memory,
                      Reason *why);
void workspace_return(const Workspaces *workspaces, char *memory, CUstream stream);

// Frees those that no call is using.
void workspaces_trim(Workspaces *workspaces);
