#include "lib/preload/cublas.h"

#include "lib/preload/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

// They are only ever added, so that no call takes a lock.
typedef struct Caller {
    uintptr_t start, end;
    Cublas cublas;
    struct Caller *older;
} Caller;

static _Atomic(Caller *) newest[INTERFACE_COUNT];

// It looks for a call that we do not define, in the order in which the loader would. Where the
// caller came by a jump or from generated code, any library of the name has to do.
static void *find_library(Interface interface, const Loaded *caller) {
    const char *landmark = interface == INTERFACE_LT ? "cublasLtCreate" : "cublasCreate_v2";
    void *scope = caller ? loaded_handle(caller) : NULL;
    void *found = scope ? dlsym(scope, landmark) : NULL;
    if (!found)
        found = dlsym(RTLD_DEFAULT, landmark);
    Loaded library;
    if (found && loaded_at(found, &library) && *library.path)
        return loaded_handle(&library);
    return loaded_library(interface == INTERFACE_LT ? "libcublasLt.so" : "libcublas.so");
}

// cuBLAS calls cuBLASLt for what we have left to it, and gemmbench times cuBLAS as its baseline.
static bool wants_cublas_itself(const Loaded *caller) {
    return !strcmp(program_invocation_short_name, "gemmbench") ||
           (caller && (loaded_is_named(caller, "libcublas") ||
                       loaded_is_named(caller, "libgemmbench-preload")));
}

static void look_up(Cublas *cublas, Interface interface, void *library) {
#define LOOK_UP(name) cublas->name = dlsym(library, #name);
    if (interface == INTERFACE_LT) {
        LT_CALLS(LOOK_UP)
        cublas->may_replace =
            cublas->cublasLtMatmulDescInit_internal && cublas->cublasLtMatmulDescGetAttribute &&
            cublas->cublasLtMatrixLayoutInit_internal && cublas->cublasLtMatrixLayoutGetAttribute;
    } else {
        CUBLAS_CALLS(LOOK_UP)
        cublas->may_replace = cublas->cublasGetStream_v2 && cublas->cublasGetPointerMode_v2 &&
                              cublas->cublasGetMathMode && cublas->cublasGetSmCountTarget;
    }
}

static const Cublas *add_caller(Interface interface, const void *address) {
    static const Cublas none;
    Loaded loaded = {(uintptr_t)address, (uintptr_t)address + 1, ""};
    const Loaded *known = loaded_at(address, &loaded) ? &loaded : NULL;
    void *library = find_library(interface, known);
    Caller *caller = library ? calloc(1, sizeof *caller) : NULL;
    if (!caller)
        return &none;
    caller->start = loaded.start;
    caller->end = loaded.end;
    look_up(&caller->cublas, interface, library);
    caller->cublas.may_replace &= !wants_cublas_itself(known);
    caller->older = newest[interface];
    while (!atomic_compare_exchange_weak(&newest[interface], &caller->older, caller))
        continue;
    return &caller->cublas;
}

const Cublas *cublas_of_caller(Interface interface, const void *caller) {
    for (const Caller *known = newest[interface]; known; known = known->older)
        if (known->start <= (uintptr_t)caller && (uintptr_t)caller < known->end)
            return &known->cublas;
    return add_caller(interface, caller);
}
