#include "tool/cli/about.h"

#include "lib/base/peak.h"
#include "tool/base/notice.h"
#include "tool/cli/bench.h"
#include "tool/cli/resolve.h"
#include "tool/cli/supervisor.h"
#include "tool/measure/builtin.h"

#include <stdio.h>

static void list_kernel(const Kernel *kernel) {
    static const char *const devices[] = {
        [RUNS_ON_CPU] = "CPU", [RUNS_ON_GPU] = "GPU", [RUNS_ON_EITHER] = "any"};
    char needs[32];
    TEXT_SET(needs, "%s", devices[kernel->runs_on]);
    if (kernel->first_arch)
        TEXT_SET(needs, "sm_%d%s", kernel->first_arch, kernel->last_arch ? "" : "+");
    printf("  %-10s %-7s %s\n", kernel->name, needs, kernel->idea);
}

static void list_type(const TypeInfo *type) {
    char outs[32];
    TEXT_SET(outs, "%s", type_name(type->out));
    if (type->other_out != type->out)
        TEXT_APPEND(outs, " or %s", type_name(type->other_out));
    printf("  %-10s C is %-13s also called %s\n", type->name, outs, type->aliases);
}

void about_list(void) {
    puts("Kernels (--kernel):");
    for (int i = 0; i < builtin_count(); i++)
        list_kernel(builtin_at(i));
    puts("\nTypes (--dtype):");
    for (Type type = 0; type < TYPE_COUNT; type++)
        if (type != TYPE_FOLD8)
            list_type(type_info(type));
    puts("\nData (--init):");
    for (Pattern init = 0; init < PATTERN_INIT_COUNT; init++)
        printf("  %-10s %s\n", pattern_name(init), pattern_summary(init));
}

static void print_peaks(const Device *device) {
    printf("\npeak GFLOP/s   %12s %12s\n", "plain cores", "tensor cores");
    for (Type type = 0; type < TYPE_COUNT; type++) {
        if (type == TYPE_FOLD8)
            continue;
        char tensor[32] = "-";
        if (peak_tensor(device, type) > 0)
            TEXT_SET(tensor, "%.0f", peak_tensor(device, type) / 1e9);
        printf("%-14s %12.0f %12s\n", type_name(type), peak_simt(device, type) / 1e9, tensor);
    }
}

bool about_device(int index) {
    Reason why;
    index = resolve_device(index);
    const Device *device = supervisor_device(index, &why);
    if (!device) {
        notice("GPU %d is not available: %s", index, why.text);
        return false;
    }
    printf("device         %s\n", device->name);
    printf("%-14s %d\n", device->is_gpu ? "SMs" : "threads", device->processors);
    printf("memory         %.1f GiB\n", (double)device->memory_bytes / (1 << 30));
    printf("cache          %.1f MiB\n", (double)device->cache_bytes / (1 << 20));
    if (!device->is_gpu)
        return true;
    printf("bandwidth      %.0f GB/s\n", device->bytes_per_second / 1e9);
    printf("shared memory  %zu bytes a block\n", device->shared_bytes_per_block);
    printf("clock          %.0f MHz\n", device->clock_mhz);
    printf("architecture   sm_%d\n", device->arch);
    printf("UUID           %s\n", device->uuid);
    printf("driver         %s\n", device->driver_version);
    printf("cuBLAS         %s\n", bench_load_cublas());
    printf("cost profile   %s\n",
           profile_load(device, &(CostProfile){0}) ? "from --calibrate" : "shipped, for an H100");
    print_peaks(device);
    return true;
}
