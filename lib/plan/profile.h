// Where a cost profile comes from: the one that is shipped, or one that was fitted to this GPU.
#pragma once

#include "lib/base/device.h"
#include "lib/plan/costs.h"

// An H100's, from shipped_profile.def.
extern const CostProfile shipped_profile;

// The constants that the shipped profile sets. Any other member is 0, and stays so.
int profile_constant_count(void);
const char *profile_constant_name(int index);
double *profile_constant(CostProfile *profile, int index);

// The shipped one with each constant rounded to a power of two, which leaves only its magnitude.
CostProfile profile_neutral(void);

// The one that the user's cache holds for this model of GPU. False, with the shipped one, if none.
bool profile_load(const Device *device, CostProfile *profile);
// False if the cache cannot be written.
bool profile_store(const Device *device, const CostProfile *profile);
