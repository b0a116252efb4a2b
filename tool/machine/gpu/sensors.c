#include "tool/machine/gpu/sensors.h"

#include "tool/machine/gpu/context.h"

#include <dlfcn.h>

// NVML's nvmlFieldValue_t.
typedef struct {
    unsigned id, scope;
    long long timestamp, latency;
    int type, status;
    union {
        unsigned as_unsigned;
        double widest;
    } value;
} FieldValue;

// NVML's header is not part of every toolkit, so the few calls are declared here. 0 is success.
static struct {
    int (*init)(void);
    int (*driver_version)(char *text, unsigned size);
    int (*device_at)(const char *bus_id, void **device);
    int (*clock)(void *device, int domain, unsigned *megahertz);
    int (*throttle_reasons)(void *device, unsigned long long *reasons);
    int (*power_limit)(void *device, unsigned *milliwatts);
    int (*fields)(void *device, int count, FieldValue *values);
    void *device;
    unsigned limit_milliwatts;
} nvml;

// NVML's plain power reading is the mean of a whole second, and would include the time before.
enum { SM_CLOCK_DOMAIN = 1, INSTANT_MILLIWATTS_FIELD = 186 };

static const struct {
    unsigned long long mask;
    const char *name;
} throttles[] = {
    {0x2, "locked"}, {0x4 | 0x80, "power"}, {0x20 | 0x40, "thermal"}, {0x8, "slowdown"}};

#define FIND(call, name) (*(void **)&nvml.call = dlsym(library, name))

void sensors_open(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    char bus_id[32];
    if (!library || !FIND(init, "nvmlInit_v2") ||
        !FIND(driver_version, "nvmlSystemGetDriverVersion") ||
        !FIND(device_at, "nvmlDeviceGetHandleByPciBusId_v2") ||
        !FIND(clock, "nvmlDeviceGetClockInfo") ||
        !FIND(power_limit, "nvmlDeviceGetEnforcedPowerLimit") ||
        !FIND(fields, "nvmlDeviceGetFieldValues") ||
        !FIND(throttle_reasons, "nvmlDeviceGetCurrentClocksEventReasons") || nvml.init())
        return;
    nvml.driver_version(gpu.device.driver_version, sizeof gpu.device.driver_version);
    if (cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, gpu.index) ||
        nvml.device_at(bus_id, &nvml.device))
        nvml.device = NULL;
    else
        nvml.power_limit(nvml.device, &nvml.limit_milliwatts);
}

void sensors_read(Sensors *sensors) {
    *sensors = (Sensors){0};
    unsigned megahertz;
    unsigned long long reasons;
    if (!nvml.device || nvml.clock(nvml.device, SM_CLOCK_DOMAIN, &megahertz) ||
        nvml.throttle_reasons(nvml.device, &reasons))
        return;
    sensors->clock_mhz = megahertz;
    sensors->limit_watts = nvml.limit_milliwatts / 1e3;
    FieldValue power = {.id = INSTANT_MILLIWATTS_FIELD};
    if (!nvml.fields(nvml.device, 1, &power) && !power.status)
        sensors->watts = power.value.as_unsigned / 1e3;
    for (int i = 0; i < COUNT_OF(throttles); i++)
        if (reasons & throttles[i].mask)
            TEXT_APPEND(sensors->throttling, "%s%s", *sensors->throttling ? "|" : "",
                        throttles[i].name);
}
