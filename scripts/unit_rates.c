// Prints what the probe measures of each arithmetic unit of GPU 0, beside the rate that is used.
#include "lib/runtime/probe.h"

#include <stdio.h>

int main(void) {
    static const char *const names[UNIT_COUNT] = {
        "f32", "f64", "i32", "tensor f64", "tensor tf32", "tensor f16", "tensor i8", "tensor e4m3"};
    static Gpu gpu;
    double measured[UNIT_COUNT];
    Visit visit;
    Reason why;
    if (!gpu_open(&gpu, 0, &why) || !gpu_enter(&gpu, &visit, &why) ||
        !probe_measure(&gpu, measured, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    printf("%s, in operations per clock per SM\n%-12s %9s %6s\n", gpu.device.name, "unit",
           "measured", "used");
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        printf("%-12s %9.1f %6d\n", names[unit], measured[unit], gpu.device.rates.of[unit]);
    gpu_leave(&gpu, visit);
    gpu_close(&gpu);
    return 0;
}
