#include "tool/machine/gpu/nvrtc.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/embedded.h"

#include <nvrtc.h>
#include <pthread.h>
#include <stdlib.h>

enum { OPTION_LIMIT = 96, OPTION_BYTES = 64 };

static const char *const fixed_options[] = {"--std=c++17", "--device-as-default-execution-space",
                                            "--generate-line-info", "--minimal",
                                            "--ptxas-options=--verbose"};

static uint64_t toolchain_hash;

static void hash_toolchain(void) {
    int version[2];
    nvrtcVersion(&version[0], &version[1]);
    toolchain_hash = hash_bytes(embedded_hash(), version, sizeof version);
    for (int i = 0; i < COUNT_OF(fixed_options); i++)
        toolchain_hash = hash_text(toolchain_hash, fixed_options[i]);
}

uint64_t nvrtc_key(const Source *source, int arch) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hash_toolchain);
    return hash_text(hash_bytes(toolchain_hash, &arch, sizeof arch), source->macros);
}

bool nvrtc_knows(int arch) {
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    int *archs = allocate(count * sizeof *archs);
    nvrtcGetSupportedArchs(archs);
    bool known = false;
    for (int i = 0; i < count; i++)
        known |= archs[i] == arch;
    free(archs);
    return known;
}

static nvrtcResult compile(nvrtcProgram program, Source source, int arch) {
    char texts[OPTION_LIMIT][OPTION_BYTES], *rest;
    const char *options[OPTION_LIMIT];
    int count = 0, major, minor;
    for (; count < COUNT_OF(fixed_options); count++)
        options[count] = fixed_options[count];
    // NVRTC's own cache would only repeat ours, and would start the driver.
    nvrtcVersion(&major, &minor);
    if (100 * major + minor >= 1209)
        options[count++] = "--no-cache";
    // wgmma exists only in Hopper's own target.
    TEXT_SET(texts[count], "--gpu-architecture=sm_%d%s", arch, arch == 90 ? "a" : "");
    options[count] = texts[count];
    count++;
    for (char *macro = strtok_r(source.macros, " ", &rest); macro && count < OPTION_LIMIT;
         macro = strtok_r(NULL, " ", &rest), count++) {
        TEXT_SET(texts[count], "-D%s", macro);
        options[count] = texts[count];
    }
    return nvrtcCompileProgram(program, count, options);
}

static void explain_failure(const char *log, Reason *why) {
    const char *error = strstr(log, "error");
    if (!error)
        error = log;
    while (error > log && error[-1] != '\n')
        error--;
    refuse(why, "it does not compile: %.*s", (int)strcspn(error, "\n"), error);
}

bool nvrtc_compile(const Source *source, int arch, Blob *cubin, char **log, Reason *why) {
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, embedded_texts[0], embedded_names[0], embedded_count - 1,
                           embedded_texts + 1, embedded_names + 1) != NVRTC_SUCCESS)
        return refuse(why, "NVRTC could not start");
    const bool compiled = compile(program, *source, arch) == NVRTC_SUCCESS;
    size_t log_bytes = 0;
    nvrtcGetProgramLogSize(program, &log_bytes);
    char *messages = allocate(log_bytes);
    nvrtcGetProgramLog(program, messages);
    if (compiled) {
        nvrtcGetCUBINSize(program, &cubin->size);
        cubin->bytes = allocate(cubin->size);
        nvrtcGetCUBIN(program, cubin->bytes);
    } else {
        explain_failure(messages, why);
    }
    nvrtcDestroyProgram(&program);
    if (log)
        *log = messages;
    else
        free(messages);
    return compiled;
}
