#include "tool/machine/gpu/cublas_library.h"

#include "tool/base/watch.h"
#include "tool/machine/gpu/gpu.h"

#include <dlfcn.h>

CublasLibrary cublas;

// It is global, because a launcher may call cuBLAS without being linked to it.
static void *open_library(void) {
    char path[PATH_MAX];
    TEXT_SET(path, CUDA_LIB "/libcublas.so.%d", CUBLAS_VER_MAJOR);
    void *library = dlopen(strrchr(path, '/') + 1, RTLD_NOW | RTLD_GLOBAL);
    // A profiler or a sanitizer that intercepts dlopen() hides the program's run path from it.
    return library ? library : dlopen(path, RTLD_NOW | RTLD_GLOBAL);
}

const char *gpu_load_cublas(void) {
    static char version[32];
    if (*version)
        return version;
    void *library = open_library();
    // Through a second macro, so that cublas_v2.h can first turn a name into its current version.
#define QUOTED(name) #name
#define FIND(name) &&(*(void **)&cublas.name = dlsym(library, QUOTED(name)))
    if (!(library CUBLAS_CALLS(FIND)))
        machine_failed("cuBLAS does not load: %s", dlerror());
    const size_t number = cublas.cublasLtGetVersion();
    TEXT_SET(version, "%zu.%zu.%zu", number / 10000, number / 100 % 100, number % 100);
    return version;
}
