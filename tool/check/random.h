// Random numbers as functions of 64 bits, on the host or the device.
#pragma once

#include "lib/base/element.h"

// The finaliser of SplitMix64.
PORTABLE uint64_t scramble(uint64_t bits) {
    bits += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

// In (0, 1) and (-1, 1).
PORTABLE double random_fraction(uint64_t bits) {
    return ((double)(bits >> 12) + 0.5) * power_of_two(-52);
}

PORTABLE double random_signed(uint64_t bits) {
    return bits & 1 ? -random_fraction(bits) : random_fraction(bits);
}

PORTABLE double random_normal(uint64_t bits) {
    return sqrt(-2 * log(random_fraction(bits))) *
           cos(6.283185307179586 * random_fraction(scramble(bits)));
}

// Student's t with 3 degrees of freedom, by Bailey's polar method.
PORTABLE double random_heavy(uint64_t bits) {
    const double root = cbrt(random_fraction(bits));
    return sqrt(3 * (1 / (root * root) - 1)) *
           cos(6.283185307179586 * random_fraction(scramble(bits)));
}
