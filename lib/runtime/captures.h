// What captured graphs use: their kernels, and workspaces of their own, since a graph may later run
// beside any stream and any other graph. All of it is kept until CUDA says that the graph, and each
// copy and instance of it, is gone.
#pragma once

#include "lib/runtime/modules.h"
#include "lib/runtime/workspaces.h"

typedef struct Capture Capture;

typedef struct {
    Modules *modules;
    Workspaces *workspaces;
    pthread_mutex_t lock;
    Capture *newest;
} Captures;

void captures_start(Captures *captures, Modules *modules, Workspaces *workspaces);
void captures_end(Captures *captures);

// Sets `capture` to NULL if the stream is not being captured. Otherwise all captures are locked
// until capture_unlock().
bool capture_lock(Captures *captures, CUstream stream, Capture **capture, Reason *why);
void capture_unlock(Captures *captures);

bool capture_keep_module(Captures *captures, Capture *capture, Module *module, Reason *why);
// Each stream of a capture is a branch of the graph, and has a workspace to itself.
bool capture_workspace(Captures *captures, Capture *capture, CUstream stream, Need need,
                       char **memory, Reason *why);

// Frees what belonged to graphs that are gone.
void captures_trim(Captures *captures);
