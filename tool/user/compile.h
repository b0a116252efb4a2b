// Turns a user's file into something that can be loaded, with nvcc and the cache.
#pragma once

#include "tool/base/case.h"
#include "tool/user/scratch.h"
#include "tool/user/signature.h"

typedef enum {
    BUILD_PLAIN,
    BUILD_STAGGERED, // with warps held back after each barrier; see prelude.cuh
    BUILD_COUNT
} Build;

// What of the file is run.
typedef enum {
    FORM_KERNEL,   // a __global__ function alone
    FORM_LAUNCHER, // gemmbench_launch()
    FORM_FUNCTION, // a host function, which may launch kernels
    FORM_PROGRAM,  // main()
} Form;

typedef struct {
    Form form;
    Blob executable;    // of a program
    Signature *kernels; // all that the cubins hold
    int kernel_count;
    bool is_launcher;         // it exports gemmbench_launch
    Blob images[BUILD_COUNT]; // cubins, or a launcher's shared objects; only the first is sure
    Signature signature;      // of the chosen kernel, unless it is a launcher
    char *messages;           // the compiler's, if it failed
} Compiled;

// A .so is not compiled, and has no images. Free the result even if it fails.
bool user_compile(const Case *request, int arch, Compiled *compiled, Reason *why);
void compiled_free(Compiled *compiled);

// Changes with the file and with all that it includes.
uint64_t user_source_hash(const Case *request);
