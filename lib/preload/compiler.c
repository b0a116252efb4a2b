#include "lib/preload/compiler.h"

#include <dlfcn.h>
#include <nvrtc.h>

// All that the runtime calls: a name, its parameters, and the same as arguments.
#define COMPILER_CALLS(X)                                                                          \
    X(nvrtcVersion, (int *major, int *minor), (major, minor))                                      \
    X(nvrtcGetNumSupportedArchs, (int *count), (count))                                            \
    X(nvrtcGetSupportedArchs, (int *archs), (archs))                                               \
    X(nvrtcCreateProgram,                                                                          \
      (nvrtcProgram * program, const char *text, const char *name, int count,                      \
       const char *const *texts, const char *const *names),                                        \
      (program, text, name, count, texts, names))                                                  \
    X(nvrtcCompileProgram, (nvrtcProgram program, int count, const char *const *options),          \
      (program, count, options))                                                                   \
    X(nvrtcGetProgramLogSize, (nvrtcProgram program, size_t * bytes), (program, bytes))            \
    X(nvrtcGetProgramLog, (nvrtcProgram program, char *log), (program, log))                       \
    X(nvrtcGetCUBINSize, (nvrtcProgram program, size_t * bytes), (program, bytes))                 \
    X(nvrtcGetCUBIN, (nvrtcProgram program, char *cubin), (program, cubin))                        \
    X(nvrtcGetPTXSize, (nvrtcProgram program, size_t * bytes), (program, bytes))                   \
    X(nvrtcGetPTX, (nvrtcProgram program, char *ptx), (program, ptx))                              \
    X(nvrtcDestroyProgram, (nvrtcProgram * program), (program))

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define STAND_IN(name, parameters, arguments)                                                      \
    static __typeof__(name) *real_##name;                                                          \
    nvrtcResult name parameters {                                                                  \
        return real_##name arguments;                                                              \
    }
COMPILER_CALLS(STAND_IN)
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)

// The program's copy serves if it has loaded one of this name.
bool compiler_open(Reason *why) {
    void *library = dlopen(NVRTC_SONAME, RTLD_NOW);
#define FIND(name, ...) &&(real_##name = dlsym(library, #name))
    return (library COMPILER_CALLS(FIND)) || refuse(why, "%s", dlerror());
}
