// One case from start to row: all that the command line knows of checking and timing.
#pragma once

#include "tool/base/watch.h"

#include <stdio.h>

// --- For the worker alone: these may start CUDA, OpenMP or threads. ---

// Describes GPU `index`, or the CPU for DEVICE_CPU. A worker serves one GPU in its life.
bool bench_describe(int index, Device *device, Reason *why);

// Starts compiling, in the background, the kernels that a coming case will need.
void bench_prepare(const Case *coming);

typedef enum {
    WORKER_FIT,   // the result is final, and the worker can take another case
    WORKER_SPENT, // the result is final, but the worker must be replaced
    WORKER_RETRY, // replace the worker and give it this case again, with the Watch as it is
} WorkerState;

// Leaves the result in watch()->result.
WorkerState bench_run(const Case *request);

// All of `gemmbench --launch-once FILE`, which is how the program runs itself under
// compute-sanitizer or ncu. Gives the exit code.
int bench_launch_once(const char *replay_path);

// --- For any process. ---

// Comes before any worker. If a user's file needs other CUDA libraries than those that are loaded,
// it starts the program again with `argv`.
void bench_suit_libraries(const char *path, char *const *argv);

// Gives cuBLAS's version. Workers that start afterwards need not load it again.
const char *bench_load_cublas(void);

// Whether a user's file is plain C, C++ or NumPy. It only reads the file.
bool bench_runs_on_cpu(const char *path);

#define TILE_CHOICE_LIMIT 64

// The tiles behind `--tile all`: at least one, which may be the empty tile.
int bench_tiles(const Case *request, const Device *device, Tile tiles[TILE_CHOICE_LIMIT]);

// Changes whenever the source of the case's kernel does.
uint64_t bench_source_hash(const Case *request);
