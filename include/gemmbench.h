// A description of a matrix product, and its two uses.
//
// To compute one with gemmbench's kernels, link libgemmbench and call gemmbench_run().
// To have a product of your own checked and timed, define gemmbench_launch() in a .cu or .so file
// and run `gemmbench -k FILE`. gemmbench supplies this header when it compiles a .cu.
#ifndef GEMMBENCH_H
#define GEMMBENCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GEMMBENCH_EXPORT __attribute__((visibility("default")))

typedef enum { GEMMBENCH_GEMM, GEMMBENCH_ADD } GemmbenchOp;

typedef enum {
    GEMMBENCH_F64,
    GEMMBENCH_F32,
    GEMMBENCH_TF32,
    GEMMBENCH_F16,
    GEMMBENCH_BF16,
    GEMMBENCH_E4M3,
    GEMMBENCH_I32,
    GEMMBENCH_I8,
    GEMMBENCH_U8,
    GEMMBENCH_FOLD8,
    GEMMBENCH_C64, // a pair of f32: the real part, then the imaginary
    GEMMBENCH_C128
} GemmbenchType;

// What follows alpha A B + beta C, before it is rounded. GELU is the approximation by tanh.
typedef enum {
    GEMMBENCH_NO_EPILOGUE,
    GEMMBENCH_BIAS,
    GEMMBENCH_BIAS_RELU,
    GEMMBENCH_BIAS_GELU
} GemmbenchEpilogue;

// The f32 scales by which the elements of e4m3 operands are multiplied.
typedef enum {
    GEMMBENCH_NO_SCALES,
    // M scales for the rows of A, and N for the columns of B.
    GEMMBENCH_ROW_SCALES,
    // One for each 1 x 128 of A and each 128 x 128 of B. Each operand's scales form a column-major
    // matrix whose columns are padded to a multiple of 4 elements, as in cuBLASLt.
    GEMMBENCH_BLOCK_SCALES
} GemmbenchScaling;

// C = alpha A B + beta C, or C = A + B, for each item of a batch. A is M x K, and B is K x N.
// Start from all zeros. Members are only ever added at the end.
typedef struct {
    GemmbenchOp op;
    GemmbenchType type, out;        // of A and B; of C
    int a_transposed, b_transposed; // A is stored K x M; B is stored N x K
    int64_t m, n, k, batch;
    int64_t lda, ldb, ldc; // in elements; the library takes 0 for no padding
    double alpha, beta;    // C is not read when beta is 0
    const void *a, *b;     // in device memory
    void *c;
    int tile_m, tile_n, tile_k; // as --tile gives them; 0 leaves a side open

    struct CUstream_st *stream; // a cudaStream_t: all work goes on it, or is joined back into it
    void *workspace;            // device memory with arbitrary contents; NULL: the library's own
    size_t workspace_bytes;     // of that memory, or else a limit on the library's own

    int64_t stride_a, stride_b, stride_c; // from item to item, in elements; 0 shares A or B
    int column_major;                     // all three are; a launcher is always given row-major
    GemmbenchEpilogue epilogue;
    const void *bias; // of C's type: N elements (M if column-major) that serve the whole batch

    int a_conjugated, b_conjugated; // for complex types, as are the next two
    double alpha_imag, beta_imag;
    // If not 0, the rows of A and C fall into this many groups, each with a B of its own. Those
    // are `stride_b` apart, and their scales follow each other.
    int groups;
    GemmbenchScaling scaling;
    const int32_t *group_ends;        // on the device: the row after each group's last
    const float *a_scales, *b_scales; // on the device, aligned to 16 bytes
    int64_t reserved[8];              // must be zero
} GemmbenchCall;

#define GEMMBENCH_OK 0
#define GEMMBENCH_UNSUPPORTED (-1) // no kernel takes the problem
#define GEMMBENCH_INVALID (-2)     // an argument is wrong
#define GEMMBENCH_NO_GPU (-3)      // the driver or the GPU is missing, or cannot be used
#define GEMMBENCH_OUT_OF_MEMORY (-4)
#define GEMMBENCH_FAILED (-5) // CUDA reported an error

// --- The library ---

// The plans, kernels and workspaces of one GPU. Any number of threads may share it.
typedef struct GemmbenchContext GemmbenchContext;

// A function that returns a code other than GEMMBENCH_OK says why in here, unless given NULL.
typedef struct {
    char text[512];
} GemmbenchError;

typedef struct {
    const char *kernel;     // its name; "none" if there is nothing to do
    double seconds;         // the cost model's estimate of its time on the GPU
    size_t workspace_bytes; // that it uses
} GemmbenchPlan;

// `device` is an index, as for cudaSetDevice().
GEMMBENCH_EXPORT int gemmbench_create(int device, GemmbenchContext **context,
                                      GemmbenchError *error);

// Starts the work on the call's stream, which may be one that is being captured.
GEMMBENCH_EXPORT int gemmbench_run(GemmbenchContext *context, const GemmbenchCall *call,
                                   GemmbenchError *error);

// Plans and compiles ahead of gemmbench_run(). The pointers matter only for their alignment, and
// may be NULL. So may `plan`.
GEMMBENCH_EXPORT int gemmbench_prepare(GemmbenchContext *context, const GemmbenchCall *call,
                                       GemmbenchPlan *plan, GemmbenchError *error);

// Frees the workspaces that no graph holds, after the work that uses them.
GEMMBENCH_EXPORT void gemmbench_trim(GemmbenchContext *context);

// Waits for the context's work. Graphs that captured its calls must not be launched again.
GEMMBENCH_EXPORT void gemmbench_destroy(GemmbenchContext *context);

// --- Launchers ---

// Starts the work and returns 0, GEMMBENCH_UNSUPPORTED for a `skipped` row, or the cudaError_t of a
// failure.
GEMMBENCH_EXPORT int gemmbench_launch(const GemmbenchCall *call);

// A file may also define these two. Each is called once for a problem, before any launch, with no
// pointers in the call. The first gives the reason for a `skipped` row, or NULL if the problem is
// taken. The second gives the least workspace that gemmbench_launch() needs.
GEMMBENCH_EXPORT const char *gemmbench_refusal(const GemmbenchCall *call);
GEMMBENCH_EXPORT size_t gemmbench_workspace(const GemmbenchCall *call);

// A launcher is skipped where a case needs one of these, unless its file claims it, for example by
// `const int gemmbench_features = GEMMBENCH_ANY_STORAGE;`. Without the first, items of a batch are
// adjacent, and pointers are multiples of 256 bytes.
#define GEMMBENCH_ANY_STORAGE 1 // it follows the strides, and takes pointers of any alignment
#define GEMMBENCH_EPILOGUES 2   // it looks at `epilogue`
#define GEMMBENCH_COMPLEX 4     // it takes c64 and c128, with conjugates and imaginary scalars
#define GEMMBENCH_GROUPS 8      // it looks at `groups`
#define GEMMBENCH_SCALES 16     // it looks at `scaling`
GEMMBENCH_EXPORT extern const int gemmbench_features;

#ifdef __cplusplus
}
#endif
#endif
