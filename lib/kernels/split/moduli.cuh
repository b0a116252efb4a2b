// The moduli of the f64 scheme, of which the first MODULI are used: the largest coprime numbers
// whose residues fit in a byte.
//
// Those for c128 each have a square root j of -1. The residues of re + j im then multiply as the
// complex numbers do, and so do those of re - j im: two real products make a complex one.
#pragma once

#include "lib/kernels/split/pairs.cuh"

#ifdef MODULI

#if COMPLEX
#define MODULUS_LIST                                                                               \
    { 241, 233, 229, 221, 205, 197, 193, 181, 173, 157, 149, 137, 113, 109, 101, 97 }
#else
#define MODULUS_LIST                                                                               \
    { 256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197 }
#endif

__device__ constexpr int modulus(int index) {
    constexpr int list[] = MODULUS_LIST;
    return list[index];
}

__device__ constexpr int root_of_minus_one(int index) {
    int root = 1;
    while (COMPLEX && (root * root + 1) % modulus(index))
        root++;
    return root;
}

__device__ constexpr double moduli_product() {
    double product = 1;
    for (int i = 0; i < MODULI; i++)
        product *= modulus(i);
    return product;
}

// The most that the squares of a scaled row add up to.
constexpr double SQUARED_NORM = 0.49 * moduli_product();

// Adding this to a double below 2^51 rounds it to an integer, which is then in the low bits.
constexpr double ROUNDER = 0x1.8p52;

// Reduces a sum of up to 2^30 to the residue nearest 0, by a modulus known only at run time.
class Reducer {
    static constexpr int SHIFT = COMPLEX ? 37 : 38; // the reciprocal must fit an int
    int divisor, reciprocal;

  public:
    DEVICE explicit Reducer(int index) {
        static __constant__ const int list[] = MODULUS_LIST;
        divisor = list[index];
        reciprocal = __double2int_rn((double)(1LL << SHIFT) / divisor);
    }

    DEVICE int residue(int sum) const {
        return sum - divisor * (int)(((int64_t)sum * reciprocal + (1LL << (SHIFT - 1))) >> SHIFT);
    }
};

#endif
