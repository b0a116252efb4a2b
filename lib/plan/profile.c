#include "lib/plan/profile.h"

#include "lib/base/cache.h"
#include "lib/base/hash.h"

#include <stdlib.h>

const CostProfile shipped_profile = {
#define COST(member, value) .member = (value),
#include "lib/plan/shipped_profile.def"
#undef COST
};

static const struct {
    const char *name;
    size_t offset;
} constants[] = {
#define COST(member, value) {#member, offsetof(CostProfile, member)},
#include "lib/plan/shipped_profile.def"
#undef COST
};

int profile_constant_count(void) {
    return COUNT_OF(constants);
}

const char *profile_constant_name(int index) {
    return constants[index].name;
}

double *profile_constant(CostProfile *profile, int index) {
    return (double *)((char *)profile + constants[index].offset);
}

CostProfile profile_neutral(void) {
    CostProfile profile = shipped_profile;
    for (int i = 0; i < profile_constant_count(); i++) {
        double *constant = profile_constant(&profile, i);
        *constant = exp2(round(log2(*constant)));
    }
    return profile;
}

// A release with other cost models ships another profile, and so ignores what was fitted before.
static uint64_t key_of(const Device *device) {
    const uint64_t models = hash_bytes(HASH_START, &shipped_profile, sizeof shipped_profile);
    return hash_bytes(hash_text(models, device->name), &device->processors,
                      sizeof device->processors);
}

bool profile_load(const Device *device, CostProfile *profile) {
    Blob kept = {0};
    const bool is_kept = cache_load(key_of(device), &kept);
    *profile = is_kept ? *(const CostProfile *)kept.bytes : shipped_profile;
    free(kept.bytes);
    return is_kept;
}

bool profile_store(const Device *device, const CostProfile *profile) {
    cache_store(key_of(device), (Blob){(char *)profile, sizeof *profile});
    return profile_load(device, &(CostProfile){0});
}
