#include "lib/runtime/unit.h"

#include "lib/base/hash.h"
#include "lib/runtime/memory.h"

#include <nvrtc.h>

#define OLDEST_ARCH 75

enum { OPTION_LIMIT = sizeof(Source) / 4, OPTION_BYTES = 64 };

extern const int kernel_file_count;
extern const char *const kernel_file_names[], *const kernel_file_texts[];

static const char *const fixed_options[] = {"--std=c++17", "--device-as-default-execution-space",
                                            "--generate-line-info", "--ptxas-options=--verbose"};

static int compiler_version(void) {
    int major = 0, minor = 0;
    nvrtcVersion(&major, &minor);
    return 100 * major + minor;
}

Unit unit_of(int count, const char *const *names, const char *const *texts) {
    const int version = compiler_version();
    uint64_t hash = hash_bytes(HASH_START, &version, sizeof version);
    for (int i = 0; i < COUNT_OF(fixed_options); i++)
        hash = hash_text(hash, fixed_options[i]);
    for (int i = 0; i < count; i++)
        hash = hash_text(hash_text(hash, names[i]), texts[i]);
    return (Unit){count, names, texts, hash};
}

Unit unit_of_kernels(void) {
    return unit_of(kernel_file_count, kernel_file_names, kernel_file_texts);
}

bool unit_suits(const Device *device, Reason *why) {
    if (device->arch < OLDEST_ARCH)
        return refuse(why, "%s is sm_%d; the kernels need sm_%d or later", device->name,
                      device->arch, OLDEST_ARCH);
    // CUDA 12.0 knows Hopper, but not its st.async.
    if (device->arch == HOPPER_ARCH && compiler_version() < 1201)
        return refuse(why, "%s needs a newer CUDA Toolkit than 12.0", device->name);
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    int archs[MAX(count, 1)];
    nvrtcGetSupportedArchs(archs);
    for (int i = 0; i < count; i++)
        if (archs[i] == device->arch)
            return true;
    return refuse(why, "%s is sm_%d, which needs a newer CUDA Toolkit", device->name, device->arch);
}

static nvrtcResult compile(nvrtcProgram program, Source source, Target target) {
    char texts[OPTION_LIMIT][OPTION_BYTES], *rest;
    const char *options[OPTION_LIMIT];
    int count = 0;
    for (; count < COUNT_OF(fixed_options); count++)
        options[count] = fixed_options[count];
    if (compiler_version() >= 1204)
        options[count++] = "--minimal";
    // NVRTC's own cache would only repeat ours, and would start the driver.
    if (compiler_version() >= 1209)
        options[count++] = "--no-cache";
    // wgmma exists only in Hopper's own target.
    TEXT_SET(texts[count], "--gpu-architecture=%s_%d%s", target.as_ptx ? "compute" : "sm",
             target.arch, target.arch == HOPPER_ARCH ? "a" : "");
    options[count] = texts[count];
    count++;
    for (char *macro = strtok_r(source.macros, " ", &rest); macro && count < OPTION_LIMIT;
         macro = strtok_r(NULL, " ", &rest), count++) {
        TEXT_SET(texts[count], "-D%s", macro);
        options[count] = texts[count];
    }
    return nvrtcCompileProgram(program, count, options);
}

static bool explain_failure(const char *log, Reason *why) {
    const char *error = strstr(log, "error");
    if (!error)
        error = log;
    while (error > log && error[-1] != '\n')
        error--;
    return refuse(why, "it does not compile: %.*s", (int)strcspn(error, "\n"), error);
}

static bool take_cubin(nvrtcProgram program, Target target, Blob *cubin, Reason *why) {
    (target.as_ptx ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &cubin->size);
    cubin->bytes = host_allocate(cubin->size, why);
    if (cubin->bytes)
        (target.as_ptx ? nvrtcGetPTX : nvrtcGetCUBIN)(program, cubin->bytes);
    return cubin->bytes;
}

bool unit_compile(const Unit *unit, const Source *source, Target target, Blob *cubin, char **log,
                  Reason *why) {
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, unit->texts[0], unit->names[0], unit->count - 1,
                           unit->texts + 1, unit->names + 1) != NVRTC_SUCCESS)
        return refuse(why, "NVRTC could not start");
    bool compiled = compile(program, *source, target) == NVRTC_SUCCESS;
    size_t log_bytes = 0;
    nvrtcGetProgramLogSize(program, &log_bytes);
    char *messages = host_allocate(log_bytes + 1, why);
    if (messages)
        nvrtcGetProgramLog(program, messages);
    compiled = messages && (compiled ? take_cubin(program, target, cubin, why)
                                     : explain_failure(messages, why));
    nvrtcDestroyProgram(&program);
    if (log)
        *log = messages;
    else
        free(messages);
    return compiled;
}

bool unit_cubin(const Unit *unit, const Source *source, Target target, Blob *cubin, Reason *why) {
    const int words[] = {target.arch, target.as_ptx};
    const uint64_t key = hash_text(hash_bytes(unit->hash, words, sizeof words), source->macros);
    if (cache_load(key, cubin))
        return true;
    if (!unit_compile(unit, source, target, cubin, NULL, why))
        return false;
    cache_store(key, *cubin);
    return true;
}
