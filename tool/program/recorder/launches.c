// Each launch is waited for, so that the recording says how it ended and what it changed.
#include "lib/base/clock.h"
#include "tool/program/recorder/recorder.h"

// Of looking through memory, for each kernel: a timing loop must not be slowed for long.
#define INSPECTION_LIMIT 12
#define INSPECTION_SECONDS 0.5
// Of launches alike before which the host's arrays are looked at.
#define REPEAT_LIMIT 4
#define FUNCTION_LIMIT 256
// CUDA's own limit, with room for the commas.
#define PARAMETER_BYTES 32768

typedef struct {
    CUfunction handle, function;
    bool is_users;
    int inspections;
    double seconds;
    char last_parameters[1024];
    int repeats;
} Kernel;

static Kernel *inspected; // in the launch that is under way

// The runtime passes a CUkernel where the driver's calls are declared with a CUfunction.
static Kernel *kernel_for(CUfunction handle) {
    static Kernel kernels[FUNCTION_LIMIT];
    Kernel *kernel = kernels;
    while (kernel->handle && kernel->handle != handle && kernel < kernels + FUNCTION_LIMIT - 1)
        kernel++;
    if (kernel->handle != handle)
        *kernel = (Kernel){.handle = handle};
    // Anew each time, since cudaDeviceReset() unloads it.
    if (driver.cuKernelGetFunction(&kernel->function, (CUkernel)handle))
        kernel->function = handle;
    CUmodule module = NULL;
    if (!capturing && kernel->inspections < INSPECTION_LIMIT)
        kernel->is_users =
            !driver.cuFuncGetModule(&module, kernel->function) && memory_add_variables(module);
    return kernel;
}

static uint64_t attribute(const Kernel *kernel, CUfunction_attribute which) {
    int value = 0;
    driver.cuFuncGetAttribute(&value, which, kernel->function);
    return value;
}

static bool deserves_inspection(Kernel *kernel, const char *parameters) {
    const size_t kept = sizeof kernel->last_parameters - 1;
    kernel->repeats = strncmp(kernel->last_parameters, parameters, kept) ? 0 : kernel->repeats + 1;
    memcpy(kernel->last_parameters, parameters, kept);
    return kernel->is_users && !capturing && kernel->repeats < 2 &&
           kernel->inspections < INSPECTION_LIMIT && kernel->seconds < INSPECTION_SECONDS;
}

void launch_begin(Event launch, CUfunction function, void **parameters) {
    static char text[3 * PARAMETER_BYTES + 1];
    Kernel *kernel = kernel_for(function);
    launch.registers = attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS);
    launch.thread_limit = attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    launch.static_shared = attribute(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    launch.allowed_shared = attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);

    size_t count = 0, offset = 0, size = 0;
    char *end = write_hex(text, NULL, 0);
    for (; parameters && !driver.cuFuncGetParamInfo(kernel->function, count, &offset, &size);
         count++) {
        if (count)
            *end++ = ',';
        end = write_hex(end, parameters[count], size);
    }
    launch.bytes = text;
    const bool deserves = deserves_inspection(kernel, text);
    if (kernel->is_users && kernel->repeats < REPEAT_LIMIT)
        arrays_log_changes();
    log_call(launch);

    inspected = deserves && !driver.cuCtxSynchronize() ? kernel : NULL;
    if (!inspected)
        return;
    const double start = clock_seconds();
    for (size_t i = 0; i < count; i++)
        if (!driver.cuFuncGetParamInfo(kernel->function, i, &offset, &size))
            memory_reach(parameters[i], size);
    memory_log_states();
    kernel->inspections++;
    kernel->seconds += clock_seconds() - start;
}

void launch_end(CUresult result) {
    // After a fault every call fails, and this launch is not to blame.
    const CUresult fault = capturing ? CUDA_SUCCESS : driver.cuCtxSynchronize();
    // Whatever spoiled the capture, it was not this launch.
    if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        result = CUDA_SUCCESS;
    if (inspected)
        memory_log_changes();
    log_event((Event){EVENT_END, .value = result && !fault, .error = fault ? fault : result});
}
