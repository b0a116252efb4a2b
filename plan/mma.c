#include "plan/pipeline.h"

static const Tile mma_tiles[] = {{128, 256, 0}, {256, 128, 0}, {128, 128, 0}, {128, 64, 0},
                                 {64, 128, 0},  {64, 64, 0},   {128, 32, 0},  {32, 128, 0},
                                 {64, 32, 0},   {32, 64, 0},   {32, 32, 0},   {64, 16, 0},
                                 {16, 64, 0},   {16, 16, 0}};

// A whole 128-byte line of the cache.
static int usual_k(const Problem *problem, Tile tile) {
    (void)tile;
    return 128 / type_bytes(problem->type);
}

// TensorFeed::Buffers.
static int buffer_bytes(const Problem *problem, Operand operand, int side, int k, int stages) {
    const int bytes = side * k * type_bytes(problem->type);
    if (row_alignment(problem, operand) >= 4)
        return stages * bytes;
    const bool k_major = operand == OPERAND_A ? !problem->a_transposed : problem->b_transposed;
    return bytes + stages * (bytes + 16 * (k_major ? side : k));
}

static int ring_bytes(const Problem *problem, Tile tile, int stages) {
    return buffer_bytes(problem, OPERAND_A, tile.m, tile.k, stages) +
           buffer_bytes(problem, OPERAND_B, tile.n, tile.k, stages);
}

// Where mma.sync has no e4m3 unit it converts to f16, and from Hopper on it reaches only part of
// the tensor cores' rate.
static double mma_rate(const Device *device, Type type) {
    const bool converts = type == TYPE_E4M3 && device->arch != 89 && device->arch < 120;
    const bool partial = type != TYPE_F64 && device->arch >= 90 && device->arch < 120;
    return tensor_rate(device, converts ? TYPE_F16 : type) * (partial ? 0.6 : 1);
}

static Core tensor_core(const Request *request) {
    const Type type = request->problem.type;
    const int step_bytes = type == TYPE_F64 ? 64 : 32;
    return (Core){.rung = "MMA",
                  .name = "mma",
                  .unit = {16, 16, 2 * step_bytes / type_bytes(type)},
                  .stage_limit = request->device->arch >= 80 ? 4 : 2,
                  .step_bytes = step_bytes,
                  .tiles = mma_tiles,
                  .tile_count = COUNT_OF(mma_tiles),
                  .usual_k = usual_k,
                  .ring_bytes = ring_bytes,
                  .rate = mma_rate(request->device, type),
                  .half_rate_side = type == TYPE_F64 ? 4 : 20};
}

static bool accepts_type(const Device *device, Type type, Reason *why) {
    if (type == TYPE_F32 || type == TYPE_I32)
        return refuse(why, "tensor cores have no %s; split builds it from narrower products",
                      type_name(type));
    if (device->arch < 80 && (type == TYPE_F64 || type == TYPE_TF32 || type == TYPE_BF16))
        return refuse(why, "mma needs sm_80 or later for %s; this GPU is sm_%d", type_name(type),
                      device->arch);
    return true;
}

static bool plan_mma(const Request *request, Plan *plan, Reason *why) {
    const Problem *problem = &request->problem;
    const Core core = tensor_core(request);
    Schedule schedule;
    if (!accepts_type(request->device, problem->type, why) ||
        !schedule_choose(request, &core, true, &schedule, why))
        return false;
    step_pass_slices(plan, plan_blocks(plan, problem, &core, &schedule), problem, &schedule);
    plan->tile = schedule.blocking.tile;
    plan->seconds = schedule.seconds;
    return true;
}

static int list_tiles(const Request *request, Tile *tiles, int limit) {
    const Core core = tensor_core(request);
    return core_tiles(request, &core, tiles, limit);
}

const Kernel mma_kernel = {.name = "mma",
                           .idea = "mma.sync tensor cores, f64 included",
                           .runs_on = RUNS_ON_GPU,
                           .first_arch = 75,
                           .in_auto = true,
                           .plan = plan_mma,
                           .tiles = list_tiles};
