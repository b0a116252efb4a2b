#include "lib/base/peak.h"

// Dense operations per clock per SM, a multiply-add counting as two, with 32-bit sums.
typedef struct {
    int arch;
    int f32, f64, i32;
    int tensor_f64, tensor_tf32, tensor_f16, tensor_i8, tensor_e4m3;
} Rates;

static const Rates rates_by_arch[] = {
    {75, 128, 4, 128, 0, 0, 1024, 2048, 0},
    {80, 128, 64, 128, 128, 1024, 2048, 4096, 0},
    {86, 256, 4, 128, 0, 512, 1024, 2048, 0},
    {89, 256, 4, 128, 0, 512, 1024, 2048, 2048},
    {90, 256, 128, 128, 256, 2048, 4096, 8192, 8192},
    {100, 256, 128, 128, 128, 4096, 8192, 16384, 16384},
    {103, 256, 4, 128, 0, 4096, 8192, 512, 16384},
    {120, 256, 4, 128, 0, 512, 1024, 2048, 2048},
};

static bool is_named(const Device *device, const char *part) {
    return strstr(device->name, part);
}

static bool ends_with(const Device *device, const char *ending) {
    const size_t length = strlen(device->name), ending_length = strlen(ending);
    return length >= ending_length && !strcmp(device->name + length - ending_length, ending);
}

// Some products have less than their architecture allows, and only the name tells.
static double tensor_share(const Device *device, Type type) {
    if (is_named(device, "GTX 16") || (device->arch == 75 && !is_named(device, "RTX") &&
                                       !ends_with(device, "T4") && !ends_with(device, "T4G")))
        return 0;
    if (ends_with(device, "H20"))
        return 0.25;
    if (ends_with(device, "L40"))
        return 0.5;
    return is_named(device, "GeForce") && !type_is_integer(type) ? 0.5 : 1;
}

static double f64_share(const Device *device) {
    return ends_with(device, "H20") || is_named(device, "H800") ? 1.0 / 64 : 1;
}

static Rates rates_of(const Device *device) {
    for (int i = 0; i < COUNT_OF(rates_by_arch); i++)
        if (rates_by_arch[i].arch == device->arch)
            return rates_by_arch[i];
    return (Rates){0};
}

static double per_second(const Device *device, double per_clock_per_sm) {
    return per_clock_per_sm * device->processors * device->clock_mhz * 1e6;
}

double peak_simt(const Device *device, Type type) {
    const Rates rates = rates_of(device);
    if (type_part(type) == TYPE_F64)
        return per_second(device, rates.f64) * f64_share(device);
    return per_second(device, type_is_integer(type) ? rates.i32 : rates.f32);
}

double peak_tensor(const Device *device, Type type) {
    const Rates rates = rates_of(device);
    const int rate[TYPE_COUNT] = {
        [TYPE_F64] = rates.tensor_f64,   [TYPE_TF32] = rates.tensor_tf32,
        [TYPE_F16] = rates.tensor_f16,   [TYPE_BF16] = device->arch >= 80 ? rates.tensor_f16 : 0,
        [TYPE_E4M3] = rates.tensor_e4m3, [TYPE_I8] = rates.tensor_i8,
        [TYPE_U8] = rates.tensor_i8,
    };
    return per_second(device, rate[type_part(type)]) *
           (type_part(type) == TYPE_F64 ? f64_share(device) : tensor_share(device, type));
}

double peak_native(const Device *device, Type type) {
    return fmax(peak_simt(device, type), peak_tensor(device, type));
}
