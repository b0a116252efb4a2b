#include "tool/user/language.h"

#include "tool/user/scratch.h"
#include "tool/user/traits.h"

#include <ctype.h>
#include <stdlib.h>

#define CUDA_WORDS                                                                                 \
    "__global__ __device__ __host__ cuda... cublas... cutlass thrust cuh cu gemmbench_launch"

bool path_ends_in(const char *path, const char *endings) {
    const char *dot = strrchr(path, '.');
    char ending[8];
    TEXT_SET(ending, "%s", dot ? dot + 1 : "");
    for (char *at = ending; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return token_is(&(Token){ending, (int)strlen(ending), false}, endings);
}

// A .cu file is plain only if it can have no CUDA from a header of the user's either.
static bool speaks_cuda(Tokens tokens, bool is_named_cuda) {
    const Token *end = tokens.list + tokens.count;
    for (const Token *token = tokens.list; token < end; token++) {
        if (token_is(token, "include") && *token[1].text == '"') {
            char header[256];
            TEXT_SET(header, "%.*s", token[1].length - 2, token[1].text + 1);
            if (is_named_cuda || path_ends_in(header, "cu cuh") || strstr(header, "cuda"))
                return true;
        }
        // `cu` and `cuh` are endings of includes, and good names for variables.
        if (token_is(token, CUDA_WORDS) && (!token_is(token, "cu cuh") || token_is(token + 1, ">")))
            return true;
    }
    return false;
}

Language language_of(const char *path) {
    const bool is_named_cuda = path_ends_in(path, "cu cuh so");
    const Blob source = path_ends_in(path, "so") ? (Blob){0} : read_file(path);
    bool is_cuda = is_named_cuda;
    if (source.bytes) {
        const Tokens tokens = tokens_of_file(source.bytes);
        is_cuda = speaks_cuda(tokens, is_named_cuda);
        free(tokens.list);
    }
    free(source.bytes);
    return is_cuda ? LANGUAGE_CUDA : path_ends_in(path, "c") ? LANGUAGE_C : LANGUAGE_CXX;
}

bool speaks_cxx20(const Outline *outline) {
    return outline_mentions(outline, "concept requires consteval span ranges views bit_cast "
                                     "floating_point integral numbers jthread");
}

// Each serves the languages up to its own, in the order of Language.
static const struct {
    Language last;
    const char *header, *words;
} includes[] = {
    {LANGUAGE_C, "stddef.h", "size_t ptrdiff_t NULL"},
    {LANGUAGE_C, "stdint.h",
     "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uintptr_t INT32_..."},
    {LANGUAGE_C, "stdbool.h", "bool"},
    {LANGUAGE_C, "sys/types.h", "uint ushort ulong ssize_t"},
    {LANGUAGE_C, "stdio.h", "printf fprintf puts scanf stderr stdout FILE"},
    {LANGUAGE_C, "stdlib.h", "malloc calloc aligned_alloc free rand srand exit atoi abs EXIT_..."},
    {LANGUAGE_C, "string.h", "memset memcpy memcmp strcmp"},
    {LANGUAGE_C, "math.h", "fabs... sqrt... ceil... floor... fma... fmin... INFINITY NAN"},
    {LANGUAGE_C, "float.h", "FLT_... DBL_..."},
    {LANGUAGE_C, "limits.h", "INT_MAX INT_MIN UINT_MAX"},
    {LANGUAGE_C, "assert.h", "assert"},
    {LANGUAGE_C, "time.h", "time clock_t clock_gettime CLOCKS_PER_SEC"},
    {LANGUAGE_C, "sys/time.h", "gettimeofday"},
    {LANGUAGE_C, "omp.h", "omp_..."},
    {LANGUAGE_C, "immintrin.h", "__m128... __m256... __m512..."},
    {LANGUAGE_CXX, "cstddef", "size_t ptrdiff_t"},
    {LANGUAGE_CXX, "cstdint", "int8_t int32_t int64_t uint8_t uint32_t uint64_t"},
    {LANGUAGE_CXX, "algorithm", "min max fill fill_n copy generate swap"},
    {LANGUAGE_CXX, "chrono", "chrono"},
    {LANGUAGE_CXX, "iostream", "cout cerr cin"},
    {LANGUAGE_CXX, "iomanip", "setw setprecision"},
    {LANGUAGE_CXX, "memory", "unique_ptr make_unique shared_ptr"},
    {LANGUAGE_CXX, "random", "mt19937... random_device"},
    {LANGUAGE_CXX, "stdexcept", "runtime_error invalid_argument"},
    {LANGUAGE_CXX, "string", "string stoi"},
    {LANGUAGE_CXX, "type_traits", "is_same... conditional... enable_if..."},
    {LANGUAGE_CXX, "vector", "vector"},
    {LANGUAGE_CUDA, "cuda_fp16.h", "half half2 __half... __float2half..."},
    {LANGUAGE_CUDA, "cuda_bf16.h", "__nv_bfloat16... nv_bfloat16... __bfloat16..."},
    {LANGUAGE_CUDA, "cuda_fp8.h", "__nv_fp8..."},
    {LANGUAGE_CUDA, "mma.h", "wmma nvcuda"},
    {LANGUAGE_CUDA, "cooperative_groups.h", "cooperative_groups"},
    {LANGUAGE_CUDA, "cuda_pipeline.h", "__pipeline_..."},
    {LANGUAGE_CUDA, "cuda.h", "CUtensorMap..."},
    {LANGUAGE_CUDA, "cublas_v2.h", "cublas..."},
};

void usual_includes(const Outline *outline, Language language, const Case *request,
                    const char *preprocessed, char *text, size_t size) {
    const char *type = type_in_source(request->problem.type);
    for (int i = 0; i < COUNT_OF(includes); i++) {
        const bool is_called_for =
            outline_mentions(outline, includes[i].words) ||
            token_is(&(Token){type, (int)strlen(type), false}, includes[i].words);
        char marker[64];
        TEXT_SET(marker, "/%s\"", includes[i].header);
        // Other headers take single types from stddef.h, which leaves its marker behind.
        if (language <= includes[i].last && is_called_for &&
            (!strstr(preprocessed, marker) || (language != LANGUAGE_CUDA && i == 0)))
            text_append(text, size, "#include <%s>\n", includes[i].header);
    }
    if (language == LANGUAGE_CUDA && outline_mentions(outline, "wmma") &&
        !outline_mentions(outline, "nvcuda"))
        text_append(text, size, "using namespace nvcuda;\n");
}

void usual_libraries(const Outline *outline, Language language, char *options, size_t size) {
    static const struct {
        const char *options, *words;
    } libraries[] = {{"-lcublas", "cublas..."},
                     {"-lcublasLt", "cublasLt..."},
                     {"-lcurand", "curandCreateGenerator..."},
                     {"-lcuda", "cuInit cuTensorMapEncode... cuMem... cuCtx... cuGetError..."},
                     {"-Xcompiler -fopenmp", "omp_..."}};
    text_append(options, size, " -lm");
    for (int i = 0; i < COUNT_OF(libraries) && language == LANGUAGE_CUDA; i++)
        if (outline_mentions(outline, libraries[i].words))
            text_append(options, size, " %s", libraries[i].options);
}
