// One case: a problem, the kernel to run on it, and how to check and time it. It becomes one row.
#pragma once

#include "core/pattern.h"
#include "core/problem.h"

#define DEVICE_CPU (-1)

// The part of C that one block computes, and its step along K. A 0 leaves that side to the kernel.
typedef struct {
    int m, n, k;
} Tile;

typedef struct {
    unsigned x, y, z;
} Dim;

typedef enum { VERIFY_AUTO, VERIFY_CPU, VERIFY_OFF } Verify;
typedef enum { CACHE_COLD, CACHE_WARM } Cache;
typedef enum { GRID_INFERRED, GRID_COLS, GRID_ROWS, GRID_FLAT, GRID_NUMBERS } GridRule;

// How to launch a user's kernel. Whatever is empty or 0 is inferred.
typedef struct {
    char args[256];
    Dim block;
    GridRule grid_rule;
    Dim grid; // with GRID_NUMBERS
    unsigned shared_bytes;
} UserLaunch;

// Plain data with no pointers: it is sent to the worker as it is.
typedef struct {
    Problem problem;
    char kernel[1024]; // a built-in kernel's name in lower case, or the path of a user's file
    char entry[256];   // what follows the colon of FILE.cu:entry
    bool is_user_kernel;
    bool type_is_default; // no type was asked for, so a user's kernel runs in that of its pointers
    Tile tile;
    int device; // a GPU's index, or DEVICE_CPU (always so for the `cpu` kernel)
    Pattern init;
    uint64_t seed;
    Verify verify;
    Cache cache;
    double seconds;
    double timeout;     // 0: 3 s plus the work at 1 GFLOP/s
    double peak_gflops; // 0: from the table
    bool print, explain;
    UserLaunch launch;
    char defines[512]; // each -D as NAME=VALUE and a newline
    char tag[256];
} Case;
