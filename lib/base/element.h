// Reads and writes an element of any type as a double, which holds all their values exactly.
// This is the checker's arithmetic, on the host and the device; the kernels have their own.
#pragma once

#include "lib/base/portable.h"

typedef struct {
    int bytes;
    int exponent_bits; // 0 for an integer
    int fraction_bits;
    double lowest, highest; // the finite range
} Format;

PORTABLE bool format_is_integer(Format format) {
    return format.exponent_bits == 0;
}

// The exponent of the smallest normal number.
PORTABLE int format_min_exponent(Format format) {
    return 2 - (1 << (format.exponent_bits - 1));
}

PORTABLE double double_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PORTABLE uint64_t double_to_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// For -1022 <= exponent <= 1023.
PORTABLE double power_of_two(int exponent) {
    return double_from_bits((uint64_t)(exponent + 1023) << 52);
}

PORTABLE double infinity(void) {
    return double_from_bits(0x7FF0000000000000);
}

PORTABLE double not_a_number(void) {
    return double_from_bits(0x7FF8000000000000);
}

// The exponent that `value` has in `format`, where subnormals share the smallest one.
PORTABLE int format_exponent(Format format, double value) {
    const int exponent = (int)(double_to_bits(value) >> 52 & 0x7FF) - 1023;
    return MAX(exponent, format_min_exponent(format));
}

// The gap between neighbouring floating-point values at `value`.
PORTABLE double format_ulp(Format format, double value) {
    return power_of_two(MIN(format_exponent(format, value), 1023)) *
           power_of_two(-format.fraction_bits);
}

// Floating-point values round to nearest even and overflow to infinity; integers wrap.
PORTABLE double format_round(Format format, double value) {
    if (format_is_integer(format)) {
        const uint32_t bits = (uint32_t)(int64_t)value;
        if (format.bytes == 4)
            return (int32_t)bits;
        return format.lowest < 0 ? (double)(int8_t)bits : (double)(uint8_t)bits;
    }
    if (format.fraction_bits == 52 || !isfinite(value))
        return value;
    const int last_place = format_exponent(format, value) - format.fraction_bits;
    const double rounded = rint(value * power_of_two(-last_place)) * power_of_two(last_place);
    return fabs(rounded) > format.highest ? copysign(infinity(), value) : rounded;
}

// e4m3 has no infinity: all ones is its NaN, and the rest of its top exponent is finite.
PORTABLE uint32_t narrow_float_first_special(Format format) {
    return format.bytes == 1 ? 0x7F : ((1U << format.exponent_bits) - 1) << format.fraction_bits;
}

PORTABLE double narrow_float_decode(Format format, uint32_t bits) {
    const uint32_t sign = 1U << (8 * format.bytes - 1), one = 1U << format.fraction_bits;
    const uint32_t size = bits & (sign - 1), special = narrow_float_first_special(format);
    const int field = (int)(size >> format.fraction_bits);
    const int exponent = format_min_exponent(format) + MAX(field, 1) - 1;
    double value =
        ((size & (one - 1)) | (field ? one : 0)) * power_of_two(exponent - format.fraction_bits);
    if (size >= special)
        value = size == special && format.bytes > 1 ? infinity() : not_a_number();
    return bits & sign ? -value : value;
}

// `value` must be one that the format holds.
PORTABLE uint32_t narrow_float_encode(Format format, double value) {
    const uint32_t sign_bit = 1U << (8 * format.bytes - 1);
    const uint32_t sign = double_to_bits(value) >> 63 ? sign_bit : 0;
    if (isnan(value))
        return sign_bit - 1;
    if (isinf(value))
        return sign | narrow_float_first_special(format);
    const int exponent = format_exponent(format, value);
    const uint32_t steps = (uint32_t)(fabs(value) * power_of_two(format.fraction_bits - exponent));
    return sign |
           (((uint32_t)(exponent - format_min_exponent(format)) << format.fraction_bits) + steps);
}

PORTABLE double element_load(Format format, const void *array, int64_t index) {
    const bool integer = format_is_integer(format);
    if (format.bytes == 8)
        return ((const double *)array)[index];
    if (format.bytes == 4)
        return integer ? (double)((const int32_t *)array)[index]
                       : (double)((const float *)array)[index];
    const uint32_t bits =
        format.bytes == 2 ? ((const uint16_t *)array)[index] : ((const uint8_t *)array)[index];
    return integer ? format_round(format, bits) : narrow_float_decode(format, bits);
}

PORTABLE void element_store(Format format, void *array, int64_t index, double value) {
    const bool integer = format_is_integer(format);
    value = format_round(format, value);
    if (format.bytes == 8)
        ((double *)array)[index] = value;
    else if (format.bytes == 4 && integer)
        ((int32_t *)array)[index] = (int32_t)value;
    else if (format.bytes == 4)
        ((float *)array)[index] = (float)value;
    else if (format.bytes == 2)
        ((uint16_t *)array)[index] = (uint16_t)narrow_float_encode(format, value);
    else
        ((uint8_t *)array)[index] =
            (uint8_t)(integer ? (uint32_t)(int32_t)value : narrow_float_encode(format, value));
}
