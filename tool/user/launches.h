// How a user's kernel is launched, and how that follows from the problem.
#pragma once

#include "lib/base/device.h"
#include "tool/base/case.h"
#include "tool/user/signature.h"

#define THREAD_LIMIT 1024
#define USUAL_SIDE 16

// All of it is filled in, the grid's numbers included. A function has only arguments.
typedef struct {
    UserLaunch how;
    Tile tile;
} Launch;

// A kernel that never reads blockIdx for a side needs a thread for each part of that side.
typedef enum {
    SPREAD_NONE,
    SPREAD_COLUMNS,      // a thread for each column
    SPREAD_ROWS,         // for each row
    SPREAD_ELEMENTS,     // for each element, all along x
    SPREAD_COLUMNS_ROWS, // for each element, with x along the columns
    SPREAD_ROWS_COLUMNS,
} Spread;

// How a kernel's blocks share out C, whatever its size.
typedef struct {
    Dim block;
    Spread spread; // unless it is none, the block follows the problem
    Tile tile;     // a side of 0 is all of that side
    bool runs_on;  // a block takes tile.n elements in a row, on from one line into the next
    GridRule rule;
    Dim grid;          // with GRID_NUMBERS
    int depth, slices; // if z splits K: the terms in a slice, or else the number of slices
    unsigned shared_bytes;
} Tiling;

// A thread for each element. The tile is the block's if it is empty, and the block the tile's.
Tiling plain_tiling(const Signature *signature, Dim block, Tile tile, GridRule rule);
// The same kernel where C's rows are what were its columns.
Tiling tiling_transposed(Tiling tiling);
Launch tiling_launch(const Tiling *tiling, const char *args, const Problem *problem);

bool launch_equal(const Launch *left, const Launch *right);

// What a function's parameter for a tile or a block size is given.
Tile function_tile(const Case *request);

// The tile that GB_TILE_M, GB_TILE_N and GB_TILE_K give.
Tile macro_tile(const Case *request);

// Appends the options that turn `from` into `to`. With no `from`, all that `to` needs.
void launch_options(const Launch *from, const Launch *to, char *text, size_t size);

// Says why the driver would refuse the launch, which itself says only "invalid argument".
bool launch_within_limits(const UserLaunch *how, int thread_limit, int registers,
                          size_t static_shared, const Device *device, Reason *why);

// Whether its arguments have AB.
bool launch_joins_inputs(const Launch *launch);

bool dim_equal(Dim left, Dim right);
// Appends "16x16", or "4x4x2".
void dim_describe(Dim dim, char *text, size_t size);
