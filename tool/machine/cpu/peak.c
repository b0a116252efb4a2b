#include "lib/base/clock.h"
#include "tool/base/simd.h"
#include "tool/machine/cpu/cpu.h"

enum { ROUNDS = 200000, TRIES = 5 };

// Eight of the widest vectors: enough independent sums to keep two units of four cycles busy.
#define CHAIN_BYTES 512

// A sanitizer would move the sums out of the registers, and the loop would time its checks.
#define DEFINE_LOOP(name, Sum)                                                                     \
    FOR_EACH_VECTOR_UNIT UNSANITIZED static void name(void) {                                      \
        static volatile Sum opaque = 1;                                                            \
        enum { LANES = CHAIN_BYTES / sizeof(Sum) };                                                \
        const Sum factor = opaque;                                                                 \
        Sum sums[LANES];                                                                           \
        for (int i = 0; i < LANES; i++)                                                            \
            sums[i] = factor + (Sum)i;                                                             \
        for (int round = 0; round < ROUNDS; round++)                                               \
            _Pragma("omp simd") for (int i = 0; i < LANES; i++) sums[i] =                          \
                sums[i] * factor + factor;                                                         \
        for (int i = 0; i < LANES; i++)                                                            \
            if (sums[i] == 0)                                                                      \
                opaque = 1;                                                                        \
    }

DEFINE_LOOP(loop_f64, double)
DEFINE_LOOP(loop_f32, float)
DEFINE_LOOP(loop_i32, uint32_t)

double cpu_peak(Type type) {
    static double measured[TYPE_COUNT];
    const Type sum = type_part(type_info(type)->sum);
    if (measured[sum] > 0)
        return measured[sum];
    void (*const loop)(void) = sum == TYPE_F64 ? loop_f64 : sum == TYPE_F32 ? loop_f32 : loop_i32;
    const double operations = 2.0 * ROUNDS * CHAIN_BYTES / type_bytes(sum);
    for (int try = 0; try < TRIES; try++) {
        double rate = 0;
        // By each thread's own clock, which other processes' turns on its core do not count
        // against.
#pragma omp parallel reduction(+ : rate)
        {
            const double start = clock_read(CLOCK_THREAD_CPUTIME_ID);
            loop();
            rate += operations / (clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
        }
        measured[sum] = fmax(measured[sum], rate);
    }
    return measured[sum];
}
