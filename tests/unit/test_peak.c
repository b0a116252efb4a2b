// Peaks come from what the probe measures, whatever the GPU is called.
#include "lib/base/peak.h"
#include "lib/plan/kernel.h"
#include "tests/unit/check.h"
#include "tests/unit/devices.h"

static Device measured(int arch, const double readings[UNIT_COUNT]) {
    Device device = test_device(arch);
    device.rates = peak_rates_from(readings);
    return device;
}

static double per_clock(const Device *device, Type type) {
    return peak_native(device, type) / (device->processors * device->clock_mhz * 1e6);
}

static void readings_are_rounded_to_the_units_rates(void) {
    const Device h100 = measured(90, (double[]){242, 126, 127, 234, 2035, 4069, 8148, 8137});
    const UnitRates usual = test_device(90).rates;
    CHECK(!memcmp(&h100.rates, &usual, sizeof usual));
    CHECK(per_clock(&h100, TYPE_BF16) == 4096 && per_clock(&h100, TYPE_C128) == 256);
}

static void slow_instructions_are_no_tensor_cores(void) {
    const Device gtx = measured(75, (double[]){125, 4, 120, 0, 0, 21, 40, 0});
    CHECK(peak_tensor(&gtx, TYPE_F16) == 0 && per_clock(&gtx, TYPE_F16) == 128);
    const Device geforce = measured(86, (double[]){240, 4, 125, 3.9, 250, 505, 2000, 0});
    CHECK(peak_tensor(&geforce, TYPE_F64) == 0 && peak_tensor(&geforce, TYPE_TF32) > 0);
}

static void e4m3_has_the_peak_of_f16_where_it_has_no_unit(void) {
    const Device t4 = test_device(75);
    CHECK(per_clock(&t4, TYPE_E4M3) == 1024);
}

static const char *f32_kernel(const Device *device) {
    static Plan plan;
    const Request request = {.problem = {.type = TYPE_F32,
                                         .out = TYPE_F32,
                                         .m = 4096,
                                         .n = 4096,
                                         .k = 4096,
                                         .batch = 1,
                                         .alpha = 1},
                             .device = device,
                             .workspace_limit = SIZE_MAX};
    CHECK(kernel_plan(kernel_named("auto"), &request, &plan, &(Reason){0}));
    return plan.kernel;
}

static void halved_tensor_cores_are_not_worth_an_emulation(void) {
    const Device full = test_device(80);
    const Device halved = measured(86, (double[]){240, 4, 125, 4, 250, 505, 1010, 0});
    CHECK(!strcmp(f32_kernel(&full), "split") && !strcmp(f32_kernel(&halved), "warp"));
}

static void only_an_earlier_gpu_is_imitated(void) {
    Reason why;
    Device device = test_device(90);
    CHECK(!device_imitate(&device, 90, &why) && !device_imitate(&device, 70, &why));
    CHECK(device_imitate(&device, 75, &why) && device.is_imitation);
    CHECK(device.shared_bytes_per_block == 64 << 10 && strstr(device.name, " as sm_75"));
    device = test_device(86);
    CHECK(!device_imitate(&device, 89, &why) && strstr(why.text, "does not run"));
    CHECK(!device_imitate(&device, 80, &why) && strstr(why.text, "more shared memory"));
}

int main(void) {
    readings_are_rounded_to_the_units_rates();
    slow_instructions_are_no_tensor_cores();
    e4m3_has_the_peak_of_f16_where_it_has_no_unit();
    halved_tensor_cores_are_not_worth_an_emulation();
    only_an_earlier_gpu_is_imitated();
    return 0;
}
