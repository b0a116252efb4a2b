#include "lib/runtime/probe.h"

#include "lib/base/hash.h"
#include "lib/base/peak.h"
#include "lib/kernels/probe.h"
#include "lib/runtime/function.h"
#include "lib/runtime/unit.h"

#include <stdlib.h>

typedef struct {
    UnitRates rates;
    int large_clusters[2];
} Findings;

static bool launch(const Gpu *gpu, CUfunction function, ProbeReadings *readings, Reason *why) {
    const Driver *driver = &gpu->driver;
    const Geometry geometry = {.grid = {PROBE_TRIALS, UNIT_COUNT, 1},
                               .block = {PROBE_THREADS, 1, 1},
                               .shared_bytes = (unsigned)gpu->device.shared_bytes_per_block};
    CUdeviceptr memory;
    if (!driver_check(driver, driver->cuMemAlloc(&memory, sizeof *readings), why))
        return false;
    const bool read =
        function_launch(driver, function, geometry, gpu->own_stream, (void *[]){&memory, &(int){0}},
                        why) &&
        driver_check(driver,
                     driver->cuMemcpyDtoHAsync(readings, memory, sizeof *readings, gpu->own_stream),
                     why) &&
        driver_check(driver, driver->cuStreamSynchronize(gpu->own_stream), why);
    driver->cuMemFree(memory);
    return read;
}

static bool run(Gpu *gpu, CUmodule module, double measured[UNIT_COUNT], Reason *why) {
    const Driver *driver = &gpu->driver;
    Device *device = &gpu->device;
    CUfunction function;
    ProbeReadings readings;
    if (!driver_check(driver, driver->cuModuleGetFunction(&function, module, "probe"), why) ||
        !function_allow_shared(driver, function, device->shared_bytes_per_block, why) ||
        !launch(gpu, function, &readings, why))
        return false;
    for (int unit = 0; unit < UNIT_COUNT; unit++) {
        measured[unit] = 0;
        for (int trial = 0; trial < PROBE_TRIALS; trial++)
            measured[unit] = fmax(measured[unit], readings.of[unit][trial]);
    }
    // It depends on which of its SMs this particular chip lacks. The driver tells it only of a
    // kernel.
    for (int i = 0; device->arch >= HOPPER_ARCH && i < COUNT_OF(device->large_clusters); i++)
        device->large_clusters[i] =
            function_resident_clusters(driver, function, 4 << i, device->shared_bytes_per_block);
    return true;
}

bool probe_cubin(const Device *device, Blob *cubin, Reason *why) {
    const Unit unit = unit_of_kernels();
    return unit_cubin(&unit, &(Source){"RUNG_PROBE"}, target_of(device), cubin, why);
}

bool probe_measure(Gpu *gpu, double measured[UNIT_COUNT], Reason *why) {
    const Driver *driver = &gpu->driver;
    Blob cubin;
    CUmodule module;
    if (!probe_cubin(&gpu->device, &cubin, why))
        return false;
    const bool loaded = driver_check(driver, driver->cuModuleLoadData(&module, cubin.bytes), why);
    free(cubin.bytes);
    if (!loaded)
        return false;
    const bool ran = run(gpu, module, measured, why);
    driver->cuModuleUnload(module);
    return ran;
}

// These reach their tensor cores' peak only by tcgen05, which the probe does not run.
static void take_listed_tensor_rates(Device *device) {
    Device listed = *device;
    if (device->arch / 10 == 10 && device_as_architecture(&listed, device->arch))
        for (int unit = UNIT_TENSOR_TF32; unit < UNIT_COUNT; unit++)
            device->rates.of[unit] = listed.rates.of[unit];
}

static bool load(uint64_t key, Device *device) {
    Blob kept;
    Findings findings;
    if (!cache_load(key, &kept))
        return false;
    memcpy(&findings, kept.bytes, sizeof findings);
    free(kept.bytes);
    device->rates = findings.rates;
    memcpy(device->large_clusters, findings.large_clusters, sizeof findings.large_clusters);
    return true;
}

bool probe_device(Gpu *gpu, Reason *why) {
    Device *device = &gpu->device;
    const size_t sizes[] = {sizeof(Findings), (size_t)device->processors};
    const uint64_t key =
        hash_text(hash_bytes(unit_of_kernels().hash, sizes, sizeof sizes), device->uuid);
    double measured[UNIT_COUNT];
    if (load(key, device))
        return true;
    if (!probe_measure(gpu, measured, why))
        return false;
    device->rates = peak_rates_from(measured);
    take_listed_tensor_rates(device);
    Findings findings = {device->rates, {device->large_clusters[0], device->large_clusters[1]}};
    cache_store(key, (Blob){(char *)&findings, sizeof findings});
    return true;
}
