#include "lib/base/peak.h"

// The rates of all units are powers of two, which a measurement falls a little short of.
static int rounded_rate(double measured) {
    return measured > 0 ? (int)exp2(ceil(log2(measured / 1.1))) : 0;
}

UnitRates peak_rates_from(const double measured[UNIT_COUNT]) {
    UnitRates rates;
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        rates.of[unit] = rounded_rate(measured[unit]);
    // Without tensor cores for a type, its instruction still runs, but slowly.
    if (rates.of[UNIT_TENSOR_F64] <= rates.of[UNIT_F64])
        rates.of[UNIT_TENSOR_F64] = 0;
    for (int unit = UNIT_TENSOR_TF32; unit < UNIT_COUNT; unit++)
        if (rates.of[unit] < rates.of[UNIT_F32])
            rates.of[unit] = 0;
    return rates;
}

static double per_second(const Device *device, ArithmeticUnit unit) {
    return (double)device->rates.of[unit] * device->processors * device->clock_mhz * 1e6;
}

double peak_simt(const Device *device, Type type) {
    return per_second(device, type_part(type) == TYPE_F64 ? UNIT_F64
                              : type_is_integer(type)     ? UNIT_I32
                                                          : UNIT_F32);
}

double peak_tensor(const Device *device, Type type) {
    switch (type_part(type)) {
    case TYPE_F64:
        return per_second(device, UNIT_TENSOR_F64);
    case TYPE_TF32:
        return per_second(device, UNIT_TENSOR_TF32);
    case TYPE_F16:
        return per_second(device, UNIT_TENSOR_F16);
    case TYPE_BF16:
        return device->arch >= 80 ? per_second(device, UNIT_TENSOR_F16) : 0;
    case TYPE_E4M3: // every e4m3 is also an f16
        return fmax(per_second(device, UNIT_TENSOR_E4M3), per_second(device, UNIT_TENSOR_F16));
    case TYPE_I8:
    case TYPE_U8:
        return per_second(device, UNIT_TENSOR_I8);
    default:
        return 0;
    }
}

double peak_native(const Device *device, Type type) {
    return fmax(peak_simt(device, type), peak_tensor(device, type));
}
