#include "lib/base/clock.h"
#include "tool/base/simd.h"
#include "tool/base/watch.h"
#include "tool/machine/cpu/cpu.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static Machine machine;

// The text after "key :" in a file of /proc; empty if there is none.
static void read_proc(const char *path, const char *key, char *value, size_t size) {
    *value = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[256];
    while (!*value && fgets(line, sizeof line, file)) {
        const char *colon = strchr(line, ':');
        if (colon && !strncmp(line, key, strlen(key)))
            text_set(value, size, "%.*s", (int)strcspn(colon + 2, "\n"), colon + 2);
    }
    fclose(file);
}

static size_t free_bytes(void) {
    char kibibytes[64];
    read_proc("/proc/meminfo", "MemAvailable", kibibytes, sizeof kibibytes);
    return *kibibytes ? strtoull(kibibytes, NULL, 10) * 1024 : machine.device.memory_bytes;
}

static void *allocate_aligned(size_t bytes) {
    void *memory;
    if (posix_memalign(&memory, 256, bytes))
        machine_failed("out of memory: %zu bytes could not be allocated", bytes);
    return memory;
}

static void copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static bool finish(Reason *why) {
    (void)why;
    return true;
}

static void fill(const Inputs *inputs, Operand operand, void *array) {
    const int64_t count = input_places(inputs, operand);
#pragma omp parallel for if (count > PARALLEL_THRESHOLD)
    for (int64_t place = 0; place < count; place++)
        input_fill(inputs, operand, array, place - inputs->leading_gaps[operand]);
}

static void find_changes(const Inputs *inputs, void *const *arrays, Changes *changes) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const int64_t count = places_to_watch(inputs, operand);
#pragma omp parallel if (count > PARALLEL_THRESHOLD)
        {
            Changes own = {0};
#pragma omp for
            for (int64_t place = 0; place < count; place++)
                note_change(inputs, operand, arrays[operand], place - inputs->leading_gaps[operand],
                            &own);
#pragma omp critical
            changes_merge(&changes[operand], &own);
        }
    }
}

static void compare(const Comparison *comparison, Verdict *verdict) {
    const int64_t count = band_elements(&comparison->inputs.problem, comparison->band);
#pragma omp parallel if (count > PARALLEL_THRESHOLD)
    {
        Verdict own = {0};
#pragma omp for
        for (int64_t index = 0; index < count; index++)
            compare_element(comparison, index, &own);
#pragma omp critical
        verdict_merge(verdict, &own);
    }
}

struct Burst {
    Runner *runner;
    const Operands *sets;
    int set_count, calls;
};

static Burst *burst_create(Runner *runner, const Operands *sets, int set_count, int calls,
                           bool replay) {
    if (replay)
        return NULL;
    Burst *burst = allocate(sizeof *burst);
    *burst = (Burst){runner, sets, set_count, calls};
    return burst;
}

static void evict(void) {
    enum { CACHE_LINE = 64 };
    static volatile char *lines;
    const int64_t bytes = 2 * (int64_t)machine.device.cache_bytes;
    if (!lines)
        lines = allocate(bytes);
#pragma omp parallel for
    for (int64_t at = 0; at < bytes; at += CACHE_LINE)
        lines[at] = 0;
}

static bool burst_run(Burst *burst, bool cold, double *seconds, Reason *why) {
    if (cold)
        evict();
    const double start = clock_seconds();
    const bool launched =
        launch_calls(burst->runner, burst->sets, burst->set_count, burst->calls, why);
    *seconds = clock_seconds() - start;
    return launched;
}

static void burst_destroy(Burst *burst) {
    free(burst);
}

static void read_sensors(Sensors *sensors) {
    *sensors = (Sensors){0};
}

const Machine *cpu_machine(void) {
    if (machine.allocate)
        return &machine;
    machine = (Machine){.free_bytes = free_bytes,
                        .allocate = allocate_aligned,
                        .release = free,
                        .copy = copy,
                        .finish = finish,
                        .fill = fill,
                        .find_changes = find_changes,
                        .compare = compare,
                        .burst_create = burst_create,
                        .burst_run = burst_run,
                        .burst_destroy = burst_destroy,
                        .read_sensors = read_sensors,
                        .peak = cpu_peak};
    Device *device = &machine.device;
    device->processors = omp_get_max_threads();
    device->memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    // A server reports the cache of all its chiplets, of which a core reaches one.
    const long cache_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE), usual_bytes = 32 << 20;
    device->cache_bytes = cache_bytes > 0 ? MIN(cache_bytes, usual_bytes) : usual_bytes;
    read_proc("/proc/cpuinfo", "model name", device->name, sizeof device->name);
    if (!*device->name)
        TEXT_SET(device->name, "CPU");
    return &machine;
}
