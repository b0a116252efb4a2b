// Stands in for this folder in a build without the CUDA Toolkit.
#include "tool/program/module.h"

Module *gpu_module(Blob cubin, Reason *why) {
    (void)cubin;
    refuse(why, "this build has no CUDA");
    return NULL;
}

const char *gpu_error_text(uint64_t error) {
    (void)error;
    return "an error of CUDA's";
}
