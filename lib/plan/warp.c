#include "lib/plan/warp.h"

#include "lib/plan/pipeline.h"

static const Tile warp_tiles[] = {{128, 256, 0}, {128, 128, 0}, {96, 128, 0}, {128, 64, 0},
                                  {64, 128, 0},  {64, 64, 0},   {48, 64, 0},  {128, 32, 0},
                                  {32, 128, 0},  {64, 32, 0},   {32, 64, 0},  {32, 32, 0},
                                  {16, 32, 0}};

// cp.async cannot widen what it copies.
static bool copies_async(const Request *request) {
    return request->device->arch >= 80 && type_bytes(request->problem.type) >= 4 &&
           request_setting(request, "ASYNC", 1);
}

static Core simt_core(const Request *request) {
    const Problem *problem = &request->problem;
    return (Core){.rung = "WARP",
                  .name = "warp",
                  .rate = peak_simt(request->device, problem->type) / real_products(problem),
                  .a = stored_in_place(problem, OPERAND_A, false),
                  .b = stored_in_place(problem, OPERAND_B, false),
                  .unit = {16, 32, 8},
                  .usual_k = type_is_complex(problem->type) ? 8 : 16,
                  .stage_limit = copies_async(request) ? 4 : 2,
                  .step_bytes = 6 * sum_bytes(problem),
                  .tiles = warp_tiles,
                  .tile_count = COUNT_OF(warp_tiles)};
}

static bool append_step(const Request *request, const Gate *gate, Plan *plan, Schedule *schedule,
                        Reason *why) {
    const Core core = simt_core(request);
    if (!schedule_choose(request, &core, schedule, why))
        return false;
    Step *step = plan_schedule(plan, request, &core, schedule, gate);
    step_define(step, "ASYNC", copies_async(request));
    return true;
}

bool plan_warp_fallback(const Request *request, const Gate *gate, Plan *plan, Reason *why) {
    Schedule schedule;
    return append_step(request, gate, plan, &schedule, why);
}

static bool plan_warp(const Request *request, Plan *plan, Reason *why) {
    Schedule schedule;
    if (!append_step(request, NULL, plan, &schedule, why))
        return false;
    plan->tile = schedule.blocking.tile;
    plan->seconds = schedule.seconds;
    return true;
}

static int list_tiles(const Request *request, Tile *tiles, int limit) {
    const Core core = simt_core(request);
    return core_tiles(request, &core, tiles, limit);
}

const Kernel warp_kernel = {.name = "warp",
                            .idea = "warp tiles, 16-byte loads and double buffering",
                            .runs_on = RUNS_ON_GPU,
                            .kinds = KIND_COMPLEX,
                            .plan = plan_warp,
                            .tiles = list_tiles};
