// Works out what of a user's file is to be run, and turns that into something that can be loaded.
#pragma once

#include "tool/base/case.h"
#include "tool/user/scratch.h"
#include "tool/user/signature.h"

// Stands for every kernel, or in a file without any for every function.
#define ENTRY_ALL "all"

typedef enum {
    BUILD_PLAIN,
    // Makes a race show. In CUDA, warps are held back after each barrier; see prelude.cuh. With
    // OpenMP, variables that threads share stay in memory, not in registers.
    BUILD_STAGGERED,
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
    // Cubins of a kernel or a program, and otherwise shared objects. Only the first is sure.
    Blob images[BUILD_COUNT];
    Signature signature;   // of the chosen kernel or function; a program may have none
    char entry[1024];      // what names that one alone
    int parts;             // how many there were to choose from by Case.part; 0 stands for 1
    bool names_tile_depth; // the file or a -D uses GB_TILE_K

    // Of a kernel or a program: all that the cubins hold.
    Signature *kernels;
    Variable *variables;
    int kernel_count, variable_count;
    Blob executable; // of a program

    // Of a function.
    bool is_on_cpu;         // it does not use the GPU
    bool takes_host_memory; // whether it does or not
    bool leaks;             // it may allocate a result, which we cannot know how to free

    char remark[384]; // what the user should know of the choice
    char *messages;   // the compiler's, or a long list of kernels, if it failed
} Compiled;

// Whether the case leaves the launch and the size to a main() that the file may have.
bool case_allows_main(const Case *request);
bool case_states_launch(const Case *request);

// A .so is not compiled, and has no images. Free the result even if it fails.
bool user_compile(const Case *request, int arch, bool allows_main, Compiled *compiled, Reason *why);
void compiled_free(Compiled *compiled);

// The same for all cases that have one file, macros and include folders.
uint64_t user_source_name(const Case *request);
// Changes with the file and with all that it includes.
uint64_t user_source_hash(const Case *request);
