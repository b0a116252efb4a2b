#include "tool/machine/gpu/context.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/gpu.h"

#include <stdlib.h>

Context gpu;
static int imitated_arch;
static const CostProfile *chosen_profile;

void gpu_imitate(int arch) {
    imitated_arch = arch;
}

void gpu_plan_by(const CostProfile *profile) {
    chosen_profile = profile;
}

void require_success(cudaError_t error, const char *call) {
    if (error != cudaSuccess)
        machine_failed("%.*s failed: %s", (int)strcspn(call, "("), call, cudaGetErrorString(error));
}

bool runtime_succeeded(cudaError_t error, Reason *why) {
    if (error == cudaSuccess)
        return true;
    cudaGetLastError();
    refuse(why, "%s", cudaGetErrorString(error));
    // The codes that have a cause are the same as the driver's.
    why->cause = driver_cause((CUresult)error);
    return false;
}

bool driver_succeeded(CUresult error, Reason *why) {
    return driver_check(&gpu.driver, error, why);
}

// These would change the baseline's accuracy, and are read when the libraries start.
static void ignore_accuracy_settings(void) {
    static const char *const names[] = {"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
                                        "CUBLAS_EMULATE_DOUBLE_PRECISION"};
    for (int i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
}

bool context_describe(int index, Reason *why) {
    ignore_accuracy_settings();
    gpu.index = index;
    return driver_open(&gpu.driver, why) && driver_describe(&gpu.driver, index, &gpu.device, why) &&
           (!imitated_arch || device_imitate(&gpu.device, imitated_arch, why));
}

bool context_start(Reason *why) {
    return runtime_succeeded(cudaSetDevice(gpu.index), why) &&
           runtime_succeeded(cudaStreamCreate(&gpu.stream), why);
}

bool context_start_runtime(Reason *why) {
    gpu.runtime = runtime_create(gpu.index, USUAL_CACHE_LIMITS, why);
    if (!gpu.runtime)
        return false;
    if (imitated_arch) {
        runtime_set_device(gpu.runtime, &gpu.device);
    } else {
        const Device *probed = runtime_device(gpu.runtime);
        gpu.device.rates = probed->rates;
        memcpy(gpu.device.large_clusters, probed->large_clusters, sizeof probed->large_clusters);
    }
    if (chosen_profile)
        runtime_set_profile(gpu.runtime, chosen_profile);
    return true;
}
