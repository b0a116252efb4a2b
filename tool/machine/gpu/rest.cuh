// One thread that watches the GPU's timer for a while, and adds up the time for which it did not
// run. The GPU is time-sliced between processes, so those gaps are other processes' turns.
#pragma once

__device__ inline uint64_t timer_nanoseconds() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

extern "C" __global__ void rest(uint64_t nanoseconds, uint64_t *lost_nanoseconds) {
    // The timer may tick as seldom as every microsecond, and a switch of contexts takes far longer.
    constexpr unsigned NAP = 1000, LEAST_GAP = 50000;
    const uint64_t start = timer_nanoseconds();
    uint64_t lost = 0;
    for (uint64_t last = start; last - start < nanoseconds;) {
        __nanosleep(NAP);
        const uint64_t now = timer_nanoseconds();
        lost += now - last > LEAST_GAP ? now - last : 0;
        last = now;
    }
    *lost_nanoseconds = lost;
}
