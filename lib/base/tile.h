// The shapes of a launch.
#pragma once

// The part of C that one block computes, and its step along K. A 0 leaves that side to the kernel.
typedef struct {
    int m, n, k;
} Tile;

typedef struct {
    unsigned x, y, z;
} Dim;
