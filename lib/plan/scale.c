#include "lib/plan/scale.h"

#include "lib/plan/estimate.h"

enum { THREADS = 256, BLOCKS_PER_SM = 16 };

static bool plan_scale(const Request *request, Plan *plan, Reason *why) {
    (void)why;
    const Problem *problem = &request->problem;
    const int64_t elements = problem_elements(problem, OPERAND_C);
    Step *step = plan_step(plan, problem, "SCALE", "scale");
    step->block.x = THREADS;
    step->grid.x = (unsigned)MIN(CEIL_DIV(elements, THREADS),
                                 (int64_t)BLOCKS_PER_SM * request->device->processors);
    step_bind_problem(step, problem);
    plan->seconds = LAUNCH_SECONDS + problem_traffic(problem) / memory_rate(request->device);
    return true;
}

const Kernel scale_kernel = {
    .name = "scale", .runs_on = RUNS_ON_GPU, .kinds = ALL_KINDS, .plan = plan_scale};
