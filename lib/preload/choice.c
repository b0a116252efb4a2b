#include "lib/preload/choice.h"

#include "lib/base/peak.h"

// Our plan's estimate must beat the best that cuBLAS does by this factor.
#define CLEAR_GAIN 1.2
// Below this ratio of the tensor cores' rate to the ordinary cores', no route gains.
#define LEAST_TENSOR_RATIO 12
// What a call of cuBLAS takes beyond its arithmetic.
#define CUBLAS_FIXED_SECONDS 8e-6

// The longer cuBLAS takes on a product, the more choice its planner has. For a short one, one tile
// and few designs make planning take less than cuBLAS's own choice of a kernel, and let a dozen
// kernels serve all shapes.
typedef enum { SHORT, MEDIUM, LONG, DURATION_COUNT } Duration;
#define MEDIUM_SECONDS 400e-6
#define LONG_SECONDS 3e-3

typedef struct {
    const char *kernel, *defines[DURATION_COUNT];
} Planner;

#define ONE_FALLBACK "ONE_FALLBACK=1\n"
#define FEW_SPLITS ONE_FALLBACK "CLUSTER_M=1\nCLUSTER_N=1\n"
#define FEW_WGMMAS "CLUSTER_M=2\nCLUSTER_N=1\nPING_PONG=0\nHELD_CHUNKS=0\nSWAP=0\n"

static const Planner split = {
    "split", {FEW_SPLITS "UNCUT=0\nPROMOTION_STEPS=1\n", FEW_SPLITS, ONE_FALLBACK}};
static const Planner wgmma = {"wgmma", {FEW_WGMMAS, FEW_WGMMAS, NULL}};
static const Planner tiny = {"tiny", {NULL}};

// A class of products on which cuBLAS is far from what the GPU can do.
struct Route {
    const Planner *planner;
    Tile tile;          // of a short product
    double least_flops; // so that the first call repays its planning
    int64_t least_side; // of M and N
    int64_t least_k;
    double cublas_share; // of the type's peak: the most that cuBLAS reaches in the class
    bool is_for_any_gpu;
};

// An odd operand has lines that are not aligned to 16 bytes; an even one still has them at 4.
enum { F32, F64, ODD_F64, C64, C128, ODD_TF32, ODD_HALVES, EVEN_HALVES, CROSSWISE_I8, TINY_ITEMS };

// `scripts/accelerated.py routes` measures the shares, and what is left of the gain at the limits.
static const Route routes[] = {
    [F32] = {&split, {128, 128, 0}, 2e9, 64, 256, 0.80, true},
    [F64] = {&split, {128, 256, 0}, 5e10, 1536, 1024, 0.92, false},
    [ODD_F64] = {&split, {128, 256, 0}, 2e10, 1024, 1024, 0.75, false},
    [C64] = {&split, {128, 64, 0}, 3e9, 64, 128, 0.88, true},
    [C128] = {&split, {128, 256, 0}, 2e10, 768, 512, 0.95, false},
    [ODD_TF32] = {&wgmma, {128, 256, 0}, 4e9, 128, 128, 0.21, false},
    [ODD_HALVES] = {&wgmma, {128, 256, 0}, 4e9, 64, 64, 0.13, false},
    [EVEN_HALVES] = {&wgmma, {128, 256, 0}, 6e9, 64, 64, 0.22, false},
    [CROSSWISE_I8] = {&wgmma, {128, 256, 0}, 4e9, 64, 64, 0.07, false},
    // cuBLAS gives each item a block. These kernels are compiled for each shape.
    [TINY_ITEMS] = {&tiny, {0, 0, 0}, 0, 2, 2, 0, false},
};

#define TINY_SIDE 16
#define LEAST_TINY_BATCH 65536
#define CUBLAS_SECONDS_PER_ITEM 1.8e-9

static double flops(const GemmbenchCall *call) {
    return (type_is_complex((Type)call->type) ? 8 : 2) * (double)call->m * (double)call->n *
           (double)call->k * (double)call->batch;
}

// In bytes, up to the 16 that cuBLAS's quick kernels need of each line.
static int alignment(const GemmbenchCall *call) {
    const uint64_t strides = call->batch > 1 ? call->stride_a | call->stride_b : 0,
                   in = (call->lda | call->ldb | strides) * type_bytes((Type)call->type),
                   out = (call->ldc | (call->batch > 1 ? call->stride_c : 0)) *
                         (uint64_t)type_bytes((Type)call->out);
    const uint64_t addresses = (uintptr_t)call->a | (uintptr_t)call->b | (uintptr_t)call->c;
    return alignment_of((int64_t)((in | out | addresses) % 16 | 16), 16);
}

// NULL where cuBLAS is about as fast as we are.
static const Route *route_of_class(const GemmbenchCall *call) {
    if (MAX(MAX(call->m, call->n), call->k) <= TINY_SIDE && call->batch >= LEAST_TINY_BATCH &&
        !type_is_complex((Type)call->type))
        return &routes[TINY_ITEMS];
    const int bytes = alignment(call);
    const bool is_along_k =
        call->a_transposed == call->column_major && call->b_transposed != call->column_major;
    switch (call->type) {
    case GEMMBENCH_F32:
        return &routes[F32];
    case GEMMBENCH_F64:
        return bytes < 16 ? &routes[ODD_F64] : &routes[F64];
    case GEMMBENCH_C64:
        return &routes[C64];
    case GEMMBENCH_C128:
        return &routes[C128];
    case GEMMBENCH_TF32:
        return bytes < 16 ? &routes[ODD_TF32] : NULL;
    case GEMMBENCH_F16:
    case GEMMBENCH_BF16:
        return bytes < 4 ? &routes[ODD_HALVES] : bytes < 16 ? &routes[EVEN_HALVES] : NULL;
    case GEMMBENCH_I8:
        return is_along_k ? NULL : &routes[CROSSWISE_I8];
    default:
        return NULL;
    }
}

Outcome choose_route(const GemmbenchCall *call, const Route **route) {
    *route = route_of_class(call);
    if (!*route || (call->alpha == 0 && call->alpha_imag == 0))
        return OUTCOME_NO_GAIN;
    if (flops(call) < (*route)->least_flops)
        return OUTCOME_SMALL;
    return MIN(call->m, call->n) >= (*route)->least_side && call->k >= (*route)->least_k
               ? OUTCOME_OURS
               : OUTCOME_NO_GAIN;
}

bool route_follow(const Route *route, const Device *device, Work *work) {
    const Problem *problem = &work->problem;
    const double peak = peak_native(device, problem->type);
    if (!(peak > 0) || (device->arch != HOPPER_ARCH && !route->is_for_any_gpu) ||
        peak_tensor(device, TYPE_F16) < LEAST_TENSOR_RATIO * peak_simt(device, TYPE_F32))
        return false;
    const double cublas_seconds = route == &routes[TINY_ITEMS]
                                      ? CUBLAS_SECONDS_PER_ITEM * (double)problem->batch
                                      : problem_flops(problem) / (route->cublas_share * peak);
    const Duration duration = cublas_seconds < MEDIUM_SECONDS ? SHORT
                              : cublas_seconds < LONG_SECONDS ? MEDIUM
                                                              : LONG;
    work->kernel = kernel_named(route->planner->kernel);
    work->tile = duration == SHORT ? route->tile : (Tile){0};
    work->defines = route->planner->defines[duration];
    work->seconds_to_beat = (CUBLAS_FIXED_SECONDS + cublas_seconds) / CLEAR_GAIN;
    return true;
}
