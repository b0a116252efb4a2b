#include "lib/base/device.h"

// The fullest product of each architecture.
static const struct {
    int arch, shared_kib, threads_per_sm;
    UnitRates rates;
} architectures[] = {
    {75, 64, 1024, {{128, 4, 128, 0, 0, 1024, 2048, 0}}},
    {80, 163, 2048, {{128, 64, 128, 128, 1024, 2048, 4096, 0}}},
    {86, 99, 1536, {{256, 4, 128, 0, 512, 1024, 2048, 0}}},
    {89, 99, 1536, {{256, 4, 128, 0, 512, 1024, 2048, 2048}}},
    {90, 227, 2048, {{256, 128, 128, 256, 2048, 4096, 8192, 8192}}},
    {100, 227, 2048, {{256, 128, 128, 128, 4096, 8192, 16384, 16384}}},
    {103, 227, 2048, {{256, 4, 128, 0, 4096, 8192, 512, 16384}}},
    {120, 99, 1536, {{256, 4, 128, 0, 512, 1024, 2048, 2048}}},
};

bool device_as_architecture(Device *device, int arch) {
    for (int i = 0; i < COUNT_OF(architectures); i++) {
        if (architectures[i].arch != arch)
            continue;
        const size_t shared_bytes = (size_t)architectures[i].shared_kib << 10;
        device->arch = arch;
        device->shared_bytes_per_block = shared_bytes;
        device->shared_bytes_per_sm = shared_bytes + (arch >= 80 ? 1024 : 0);
        device->threads_per_sm = architectures[i].threads_per_sm;
        device->rates = architectures[i].rates;
        return true;
    }
    return false;
}

bool device_imitate(Device *device, int arch, Reason *why) {
    Device other = *device;
    if (arch >= HOPPER_ARCH || !device_as_architecture(&other, arch))
        return refuse(why, "sm_%d cannot be imitated; sm_75, sm_80, sm_86 and sm_89 can", arch);
    if (arch > device->arch)
        return refuse(why, "code for sm_%d does not run on %s, which is sm_%d", arch, device->name,
                      device->arch);
    if (other.shared_bytes_per_block > device->shared_bytes_per_block)
        return refuse(why, "sm_%d has more shared memory than %s", arch, device->name);
    other.is_imitation = true;
    TEXT_APPEND(other.name, " as sm_%d", arch);
    *device = other;
    return true;
}
