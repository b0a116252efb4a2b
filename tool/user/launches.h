// The ways in which a user's kernel might be launched: what was stated, with the rest inferred.
#pragma once

#include "tool/user/signature.h"

#include "lib/base/device.h"
#include "tool/base/case.h"

// All of it is filled in, the grid's numbers included.
typedef struct {
    UserLaunch how;
    Tile tile;
} Launch;

#define LAUNCH_LIMIT 160

typedef struct {
    int faithful; // the first so many keep all that the user stated; the rest serve as advice
    int count;
    Launch list[LAUNCH_LIMIT];
} Launches;

// The tile that GB_TILE_M, GB_TILE_N and GB_TILE_K give.
Tile macro_tile(const Case *request);

// The likeliest come first. `static_shared` is the kernel's own shared memory in bytes, which hints
// at its tile. False, with the reason, if the kernel cannot be launched as asked.
bool infer_launches(const Case *request, const Signature *signature, size_t static_shared,
                    Launches *launches, Reason *why);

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
