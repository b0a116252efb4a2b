// One case: a problem, the kernel to run on it, and how to check and time it. It becomes one row,
// or one for each part of a user's file.
#pragma once

#include "lib/base/problem.h"
#include "lib/base/tile.h"
#include "tool/base/pattern.h"

#define DEVICE_CPU (-1)

typedef enum { VERIFY_AUTO, VERIFY_CPU, VERIFY_OFF } Verify;
typedef enum { CACHE_COLD, CACHE_WARM } Cache;
typedef enum { POWER_BURST, POWER_SUSTAINED } Power;
typedef enum { GRID_INFERRED, GRID_COLS, GRID_ROWS, GRID_FLAT, GRID_NUMBERS } GridRule;
// Under --tune, every configuration has a brief heat, and the fastest a final. Neither diagnoses.
typedef enum { ROUND_NONE, ROUND_HEAT, ROUND_FINAL } Round;

// How to launch a user's kernel. Whatever is empty or 0 is inferred.
typedef struct {
    char args[256];
    Dim block;
    GridRule grid_rule;
    Dim grid; // with GRID_NUMBERS
    unsigned shared_bytes;
} UserLaunch;

// The parts of the problem that the user gave. A user's file may settle the others for itself.
typedef struct {
    bool size, type, layout, batch, op, alpha, beta, order, epilogue;
    bool storage; // any leading dimension, stride or offset
} Stated;

// Plain data with no pointers: it is sent to the worker as it is.
typedef struct {
    Problem problem;
    int32_t group_sizes[GROUP_LIMIT]; // which add up to M; all 0: dealt by the seed
    char kernel[1024]; // a built-in kernel's name in lower case, or the path of a user's file
    char entry[256];   // what follows the colon of FILE.cu:entry
    bool is_user_kernel;
    Stated stated;
    int part; // which of the file's Result.parts to run, from 0
    Tile tile;
    int device;        // a GPU's index, or DEVICE_CPU (always so for the `cpu` kernel)
    int imitated_arch; // of --as, such as 86; otherwise 0
    Pattern init;
    char input_paths[2][1024]; // .npy files that hold A and B; empty: made by `init`
    uint64_t input_hash;       // of their contents; 0 if there is none
    uint64_t seed;
    Verify verify;
    Cache cache;
    Power power;
    double seconds;
    double timeout;     // 0: 3 s plus the work at 1 GFLOP/s
    double peak_gflops; // 0: from the table
    Round round;
    double hopeless_seconds; // a heat ends at a call that takes longer, unless this is 0
    bool is_experiment;      // of --calibrate, which has no baseline and no notices
    bool print, explain;
    UserLaunch launch;
    char defines[512];   // each -D as NAME=VALUE and a newline
    char includes[2048]; // each -I folder and a newline
    // For a program's main(): the words after `--`, each with its terminator.
    int argument_count;
    char arguments[2048];
    char tag[256];
} Case;
