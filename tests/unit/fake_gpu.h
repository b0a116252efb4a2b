// A Machine that computes on the CPU but keeps the time of a GPU with a power limit. Its clock is
// the only one that the program sees, so that a test of timing takes no time and never varies.
#pragma once

#include "tool/base/watch.h"
#include "tool/machine/cpu/cpu.h"

#include <stdlib.h>
#include <time.h>

#define FAKE_LIMIT_WATTS 700.0
#define FAKE_IDLE_WATTS 100.0
#define FAKE_CLOCK_MHZ 2000.0
#define FAKE_PEAK 4e9
#define FAKE_BYTES_PER_SECOND 2e9
// How long the regulator remembers the power that was drawn.
#define FAKE_MEMORY_SECONDS 0.1

static struct {
    double now;
    double mean_watts;      // what the kernels asked for; over the limit, the clock is lowered
    double watts, slowdown; // of the last call
    double rested;
    int bursts;
    // A neighbour takes every other turn between these times.
    double neighbour_comes, neighbour_goes;
    // The next pause of 5 s, and the time from one to the next. 0: none.
    double pause_at, pause_interval;
} fake;

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    (void)clock_id;
    *tp = (struct timespec){(time_t)fake.now, (long)(fmod(fake.now, 1) * 1e9)};
    return 0;
}

static bool fake_is_shared(void) {
    return fake.now >= fake.neighbour_comes && fake.now < fake.neighbour_goes;
}

static void fake_draw(double watts, double seconds) {
    fake.mean_watts += (watts - fake.mean_watts) * -expm1(-seconds / FAKE_MEMORY_SECONDS);
    fake.now += seconds;
}

typedef struct {
    Runner runner;
    Runner *real;
    double seconds, watts; // at the full clock
    double wrong_from;     // the time from which it leaves C unwritten
    bool refuses;
} FakeRunner;

static bool fake_launch(Runner *runner, Operands operands, Reason *why) {
    const FakeRunner *self = (FakeRunner *)runner;
    if (self->refuses)
        return refuse(why, "not supported");
    // The regulator swings about the limit once a second.
    const double allowed_watts = FAKE_LIMIT_WATTS * (1 + 0.1 * sin(2 * M_PI * fake.now));
    fake.slowdown = fake.mean_watts > FAKE_LIMIT_WATTS ? fmax(1, self->watts / allowed_watts) : 1;
    fake.watts = self->watts / fake.slowdown;
    fake_draw(self->watts, self->seconds * fake.slowdown * (fake_is_shared() ? 2 : 1));
    return fake.now >= self->wrong_from || self->real->launch(self->real, operands, why);
}

static void fake_destroy(Runner *runner) {
    Runner *real = ((FakeRunner *)runner)->real;
    real->destroy(real);
    free(runner);
}

static FakeRunner *fake_runner(const Problem *problem, double seconds, double watts) {
    FakeRunner *self = allocate(sizeof *self);
    Reason why;
    *self = (FakeRunner){.runner = {.launch = fake_launch, .destroy = fake_destroy},
                         .real = cpu_runner(problem, &(Tile){0}, &why),
                         .seconds = seconds,
                         .watts = watts,
                         .wrong_from = INFINITY};
    return self;
}

struct Burst {
    Runner *runner;
    const Operands *sets;
    int set_count, calls;
};

static Burst *fake_burst_create(Runner *runner, const Operands *sets, int set_count, int calls,
                                bool replay) {
    if (replay && (runner->unrecordable ||
                   (runner->launch == fake_launch && ((FakeRunner *)runner)->refuses)))
        return NULL;
    Burst *burst = allocate(sizeof *burst);
    *burst = (Burst){runner, sets, set_count, calls};
    return burst;
}

static bool fake_burst_run(Burst *burst, bool cold, double *seconds, Reason *why) {
    (void)cold;
    const double start = fake.now;
    fake.bursts++;
    if (fake.pause_at && fake.now >= fake.pause_at) {
        fake_draw(FAKE_IDLE_WATTS, 5);
        fake.pause_at = fake.pause_interval ? fake.now + fake.pause_interval : 0;
    }
    const bool ran = launch_calls(burst->runner, burst->sets, burst->set_count, burst->calls, why);
    *seconds = fake.now - start;
    return ran;
}

static void fake_burst_destroy(Burst *burst) {
    free(burst);
}

static double fake_rest(double seconds) {
    const double lost = fake_is_shared() ? seconds / 2 : 0;
    fake.rested += seconds;
    fake_draw(FAKE_IDLE_WATTS, seconds);
    return lost;
}

static void fake_read_sensors(Sensors *sensors) {
    *sensors = (Sensors){.clock_mhz = FAKE_CLOCK_MHZ / fake.slowdown,
                         .watts = fake.watts,
                         .limit_watts = FAKE_LIMIT_WATTS};
}

static double fake_peak(Type type) {
    (void)type;
    return FAKE_PEAK;
}

// Starts afresh: at time 0, cool and alone.
static const Machine *fake_gpu(void) {
    static Machine machine;
    machine = *cpu_machine();
    machine.device.is_gpu = true;
    machine.device.clock_mhz = FAKE_CLOCK_MHZ;
    machine.device.bytes_per_second = FAKE_BYTES_PER_SECOND;
    machine.device.cache_bytes = 1024;
    machine.burst_create = fake_burst_create;
    machine.burst_run = fake_burst_run;
    machine.burst_destroy = fake_burst_destroy;
    machine.rest = fake_rest;
    machine.read_sensors = fake_read_sensors;
    machine.peak = fake_peak;
    memset(&fake, 0, sizeof fake);
    fake.mean_watts = FAKE_IDLE_WATTS;
    return &machine;
}
