#include "tool/measure/sampling.h"

#include "lib/base/clock.h"
#include "tool/base/list.h"
#include "tool/base/watch.h"
#include "tool/measure/statistics.h"

#include <stdlib.h>

// A rest is this many times as long as the burst before it, which keeps the mean power of the
// hungriest kernel below the limit. After the longest, the power regulator has forgotten any burst.
#define REST_PER_BURST 2
#define LONGEST_REST 0.04
// Processes take turns of about 2 ms on a shared GPU, so a shorter rest may see nothing of them.
#define LEAST_TELLING_REST 3e-3
// The rest that opens and closes every sampling.
#define LOOKOUT_SECONDS 8e-3
// Others' share of the telling rests, above which the GPU counts as shared.
#define SHARED_FRACTION 0.02
// The power limit holds for the mean of a second, within which the clock swings by a tenth and
// more. After the settling, the mean of any whole second is the same.
#define SETTLING_SECONDS 0.2
#define REGULATOR_PERIOD 1.0
// A round that takes twice as long as the shortest, and this much more, had a pause in it.
#define PAUSE_SECONDS 0.5
#define SENSOR_INTERVAL 0.05

typedef struct {
    const Workbench *bench;
    const Stopwatch *stopwatches;
    int count;
    bool rests;

    List samples; // of double: each round's seconds for a call, in the order of the stopwatches
    List sensors; // of Sensors
    double rested, lost; // seconds of telling rests, and those that others took of them
    double shortest_round, longest_round;
} Sampler;

// Unlike clock_seconds(), it runs on while the machine is suspended.
static double now(void) {
    return clock_read(CLOCK_BOOTTIME);
}

static bool can_rest(const Workbench *bench) {
    return bench->machine->rest && bench->request.seconds > 0;
}

bool sampling_is_sustained(const Workbench *bench) {
    return can_rest(bench) && bench->request.power == POWER_SUSTAINED;
}

static void rest(Sampler *sampler, double seconds) {
    if (!can_rest(sampler->bench))
        return;
    const double lost = sampler->bench->machine->rest(seconds);
    if (seconds >= LEAST_TELLING_REST) {
        sampler->rested += seconds;
        sampler->lost += lost;
    }
}

static Sampler start(const Stopwatch *stopwatches, int count, bool rests) {
    Sampler sampler = {stopwatches->bench, stopwatches, count, rests, .shortest_round = INFINITY};
    rest(&sampler, LOOKOUT_SECONDS);
    return sampler;
}

static double *sample_at(const Sampler *sampler, int round, int stopwatch) {
    return &LIST_AT(&sampler->samples, double, round * sampler->count + stopwatch);
}

// Every other round runs backwards, so that a drifting clock costs all alike.
static bool take_round(Sampler *sampler, bool reads_sensors, Reason *why) {
    const int count = sampler->count, round = sampler->samples.count / count;
    for (int i = 0; i < count; i++)
        LIST_ADD(&sampler->samples, double) = NAN;
    for (int turn = 0; turn < count; turn++) {
        const int i = round % 2 ? count - 1 - turn : turn;
        const Stopwatch *stopwatch = &sampler->stopwatches[i];
        double *seconds = sample_at(sampler, round, i);
        if (!stopwatch_read(stopwatch, seconds, why))
            return false;
        if (reads_sensors && i == 0)
            sampler->bench->machine->read_sensors(&LIST_ADD(&sampler->sensors, Sensors));
        if (sampler->rests)
            rest(sampler, fmin(LONGEST_REST, REST_PER_BURST * *seconds * stopwatch->calls));
    }
    return true;
}

// Forgets earlier samples, but not earlier disturbances.
static bool take_rounds(Sampler *sampler, int rounds, double end, Reason *why) {
    sampler->samples.count = sampler->sensors.count = 0;
    double last = now(), sensors_due = last;
    for (int round = 0; round < rounds || last < end; round++) {
        const bool reads_sensors = last >= sensors_due;
        if (reads_sensors)
            sensors_due = last + SENSOR_INTERVAL;
        if (!take_round(sampler, reads_sensors, why))
            return false;
        const double seconds = now() - last;
        sampler->shortest_round = fmin(sampler->shortest_round, seconds);
        sampler->longest_round = fmax(sampler->longest_round, seconds);
        last += seconds;
    }
    return true;
}

static int slowest_clock_first(const void *left, const void *right) {
    const double a = ((const Sensors *)left)->clock_mhz, b = ((const Sensors *)right)->clock_mhz;
    return (a > b) - (a < b);
}

// The reading with the median clock. The power meter is too slow to tell a burst from its rest.
static Sensors typical_sensors(const Sampler *sampler) {
    Sensors *all = sampler->sensors.items;
    const int count = sampler->sensors.count;
    qsort(all, count, sizeof *all, slowest_clock_first);
    Sensors typical = all[count / 2];
    typical.watts = 0;
    for (int i = 0; i < count && !sampler->rests; i++)
        typical.watts += all[i].watts / count;
    return typical;
}

static Reading summarise(const Sampler *sampler, int stopwatch) {
    const int rounds = sampler->samples.count / sampler->count;
    double *seconds = allocate(sizeof *seconds * 2 * rounds), *ratios = seconds + rounds;
    for (int round = 0; round < rounds; round++) {
        seconds[round] = *sample_at(sampler, round, stopwatch);
        ratios[round] = seconds[round] / *sample_at(sampler, round, 0);
    }
    const Reading reading = {sampler->rests ? median(seconds, rounds) : mean(seconds, rounds),
                             spread_pct(seconds, rounds), median(ratios, rounds),
                             typical_sensors(sampler)};
    free(seconds);
    return reading;
}

static bool finish(Sampler *sampler, bool ran, Quota quota, Reading *readings) {
    if (ran) {
        rest(sampler, LOOKOUT_SECONDS);
        for (int i = 0; i < sampler->count; i++)
            readings[i] = summarise(sampler, i);
        quota.disturbance->shared |= sampler->lost > SHARED_FRACTION * sampler->rested;
        quota.disturbance->paused |=
            sampler->bench->request.seconds > 0 &&
            sampler->longest_round > 2 * sampler->shortest_round + PAUSE_SECONDS;
    }
    free(sampler->samples.items);
    free(sampler->sensors.items);
    return ran;
}

bool sample_rested(const Stopwatch *stopwatches, int count, Quota quota, Reading *readings,
                   Reason *why) {
    const double end = now() + quota.seconds - LOOKOUT_SECONDS;
    Sampler sampler = start(stopwatches, count, true);
    return finish(&sampler, take_rounds(&sampler, quota.rounds, end, why), quota, readings);
}

// True also where the sensors cannot tell.
static bool may_be_at_power_limit(const Machine *machine) {
    const double nearly = 0.97;
    Sensors sensors;
    machine->read_sensors(&sensors);
    return sensors.watts == 0 || sensors.watts >= nearly * sensors.limit_watts ||
           sensors.clock_mhz < nearly * machine->device.clock_mhz;
}

bool sample_sustained(const Stopwatch *stopwatch, Quota quota, Reading *reading, Reason *why) {
    Sampler sampler = start(stopwatch, 1, false);
    bool ran = take_rounds(&sampler, 1, now() + SETTLING_SECONDS, why);
    if (may_be_at_power_limit(sampler.bench->machine))
        quota.seconds = REGULATOR_PERIOD * ceil(quota.seconds / REGULATOR_PERIOD);
    ran = ran && take_rounds(&sampler, quota.rounds, now() + quota.seconds, why);
    return finish(&sampler, ran, quota, reading);
}
