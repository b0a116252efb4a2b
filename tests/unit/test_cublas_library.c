// cuBLAS is loaded only on request, and is then there for launchers too. That needs no GPU.
#include "tests/unit/check.h"

#ifdef CUDA_HOME

#include "tool/machine/gpu/cublas_library.h"
#include "tool/machine/gpu/gpu.h"

#include <dlfcn.h>

int main(void) {
    CHECK(!dlsym(RTLD_DEFAULT, "cublasGemmEx") && !dlsym(RTLD_DEFAULT, "cublasLtMatmul"));
    CHECK(strtol(gpu_load_cublas(), NULL, 10) == CUBLAS_VER_MAJOR);
    CHECK(dlsym(RTLD_DEFAULT, "cublasCreate_v2") == *(void **)&cublas.cublasCreate);
    CHECK(dlsym(RTLD_DEFAULT, "cublasLtMatmul") == *(void **)&cublas.cublasLtMatmul);
    CHECK(strstr(cublas.cublasGetStatusString(CUBLAS_STATUS_ALLOC_FAILED), "alloc"));
    return 0;
}

#else

int main(void) {
    skip_test("built without the CUDA Toolkit");
}

#endif
