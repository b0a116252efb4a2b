// Stands in for this folder in a build without the CUDA Toolkit. Nothing reaches these calls.
#include "tool/user/gpu/kernel_runner.h"
#include "tool/user/gpu/launcher_runner.h"

#include <stdlib.h>

// NOLINTBEGIN(readability-non-const-parameter): the real ones write through these
Runner *gpu_kernel_runner(Blob cubin, Subject *subject, Reason *why) {
    (void)cubin, (void)subject, (void)why;
    abort();
}

Runner *gpu_launcher_runner(const char *path, const Case *request, size_t workspace_bytes,
                            bool *declined, Reason *why) {
    (void)path, (void)request, (void)workspace_bytes, (void)declined, (void)why;
    abort();
}

// NOLINTEND(readability-non-const-parameter)

Runner *gpu_fenced_runner(Runner *inner, const Problem *problem) {
    (void)inner, (void)problem;
    abort();
}
