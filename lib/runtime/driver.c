#include "lib/runtime/driver.h"

#include <dlfcn.h>

bool driver_open(Driver *driver, Reason *why) {
    // Through a second macro, so that cuda.h can first turn a name into its current version.
#define QUOTED(name) #name
#define SYMBOL(name) {QUOTED(name), &driver->name},
    const struct {
        const char *name;
        void *member;
    } symbols[] = {DRIVER_CALLS(SYMBOL)};
    // It is never closed: the driver has threads of its own.
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return refuse(why, "no NVIDIA driver is installed");
    for (int i = 0; i < COUNT_OF(symbols); i++) {
        void *call = dlsym(library, symbols[i].name);
        if (!call)
            return refuse(why, "the driver is too old: it lacks %s", symbols[i].name);
        memcpy(symbols[i].member, &call, sizeof call);
    }
    return driver_check(driver, driver->cuInit(0), why);
}

Cause driver_cause(CUresult error) {
    return error == CUDA_ERROR_OUT_OF_MEMORY        ? CAUSE_OUT_OF_MEMORY
           : error == CUDA_ERROR_ILLEGAL_ADDRESS    ? CAUSE_ILLEGAL_ADDRESS
           : error == CUDA_ERROR_MISALIGNED_ADDRESS ? CAUSE_MISALIGNED_ADDRESS
                                                    : CAUSE_OTHER;
}

bool driver_check(const Driver *driver, CUresult error, Reason *why) {
    if (error == CUDA_SUCCESS)
        return true;
    const char *text;
    if (driver->cuGetErrorString(error, &text))
        refuse(why, "CUDA error %d", error);
    else
        refuse(why, "%s", text);
    why->cause = driver_cause(error);
    return false;
}

static bool identify(const Driver *driver, CUdevice gpu, Device *device, Reason *why) {
    int version;
    CUuuid uuid;
    if (!driver_check(driver, driver->cuDriverGetVersion(&version), why) ||
        !driver_check(driver, driver->cuDeviceGetName(device->name, sizeof device->name, gpu),
                      why) ||
        !driver_check(driver, driver->cuDeviceGetUuid(&uuid, gpu), why))
        return false;
    TEXT_SET(device->driver_version, "%d.%d", version / 1000, version % 1000 / 10);
    TEXT_SET(device->uuid, "GPU");
    for (int i = 0; i < COUNT_OF(uuid.bytes); i++)
        TEXT_APPEND(device->uuid, "%s%02x", i % 2 == 0 && i != 2 && i <= 10 ? "-" : "",
                    (uint8_t)uuid.bytes[i]);
    return true;
}

static bool read_attributes(const Driver *driver, CUdevice gpu, Device *device, Reason *why) {
    int major, minor, clock_khz, memory_khz, bus_bits, cache_bytes, per_block, per_sm;
    const struct {
        int *value;
        CUdevice_attribute which;
    } wanted[] = {
        {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&device->processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&device->threads_per_sm, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
        {&clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
        {&memory_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
        {&bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
        {&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
        {&per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&per_sm, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
    };
    for (int i = 0; i < COUNT_OF(wanted); i++)
        if (!driver_check(driver,
                          driver->cuDeviceGetAttribute(wanted[i].value, wanted[i].which, gpu), why))
            return false;
    device->arch = 10 * major + minor;
    device->clock_mhz = clock_khz / 1e3;
    device->bytes_per_second = 2e3 * memory_khz * bus_bits / 8;
    device->cache_bytes = cache_bytes;
    device->shared_bytes_per_block = per_block;
    device->shared_bytes_per_sm = per_sm;
    return driver_check(driver, driver->cuDeviceTotalMem(&device->memory_bytes, gpu), why);
}

bool driver_describe(const Driver *driver, int index, Device *device, Reason *why) {
    int count;
    CUdevice gpu;
    if (!driver_check(driver, driver->cuDeviceGetCount(&count), why))
        return false;
    if (index < 0 || index >= count)
        return refuse(why, "there is no GPU %d: the last is GPU %d", index, count - 1);
    *device = (Device){.is_gpu = true};
    return driver_check(driver, driver->cuDeviceGet(&gpu, index), why) &&
           identify(driver, gpu, device, why) && read_attributes(driver, gpu, device, why);
}
