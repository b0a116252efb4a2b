// `auto` has a plan that fits for every problem on every GPU.
#include "lib/plan/kernel.h"
#include "tests/unit/check.h"
#include "tests/unit/devices.h"
#include "tool/check/inputs.h"

static uint64_t draws;

static int64_t draw_side(double largest) {
    return (int64_t)pow(largest, random_fraction(scramble(draws++)));
}

static Problem draw_problem(double largest_side) {
    for (;;) {
        const uint64_t bits = scramble(draws++);
        const Type type = (Type)(bits % TYPE_FOLD8);
        const Problem problem = {.type = type,
                                 .out = bits >> 20 & 3 ? type_info(type)->out
                                                       : type_info(type)->other_out,
                                 .a_transposed = bits >> 30 & 1,
                                 .b_transposed = bits >> 31 & 1,
                                 .m = draw_side(largest_side),
                                 .n = draw_side(largest_side),
                                 .k = draw_side(largest_side),
                                 .batch = bits >> 32 & 1 ? 1 : draw_side(largest_side),
                                 .alpha = 1};
        if (problem_footprint(&problem) < 60e9)
            return problem;
    }
}

static Plan plan_for(Problem problem, const Device *device, size_t workspace_limit) {
    const Request request = {
        .problem = problem, .device = device, .workspace_limit = workspace_limit};
    Plan plan;
    Reason why;
    char name[128];
    TEXT_SET(name, "sm_%d %s %ldx%ldx%ld batch %ld", device->arch, type_name(problem.type),
             problem.m, problem.n, problem.k, problem.batch);
    CHECK_THAT(kernel_plan(kernel_named("auto"), &request, &plan, &why), "%s: %s", name, why.text);
    CHECK_THAT(plan.workspace_bytes <= workspace_limit && plan.seconds > 0 &&
                   isfinite(plan.seconds),
               "%s", name);
    for (int i = 0; i < plan.step_count; i++) {
        const Dim grid = plan.steps[i].grid;
        CHECK_THAT(grid.x > 0 && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535 &&
                       grid.x % MAX(plan.steps[i].cluster, 1) == 0,
                   "%s: %s", name, plan.kernel);
    }
    return plan;
}

int main(void) {
    for (int i = 0; i < 420; i++) {
        const Device device = test_device(i % 2 ? 90 : test_archs[i / 2 % COUNT_OF(test_archs)]);
        plan_for(draw_problem(i % 3 ? 16384 : SIDE_LIMIT), &device, i % 5 ? 16ULL << 30 : 1 << 20);
    }

    const Device hopper = test_device(90);
    const Problem large = {
        .type = TYPE_F32, .out = TYPE_F32, .m = 8192, .n = 8192, .k = 8192, .batch = 1, .alpha = 1};
    CHECK(!strcmp(plan_for(large, &hopper, 16ULL << 30).kernel, "split"));
    CHECK(strcmp(plan_for(large, &hopper, 1 << 20).kernel, "split") != 0);

    // The loop that cuts an operand keeps short sums, and would never send held chunks.
    Request long_sums = {.problem = large,
                         .device = &hopper,
                         .defines = "PROMOTION_STEPS=0\n",
                         .workspace_limit = 16ULL << 30};
    long_sums.problem.m = 512;
    Plan plan;
    Reason why;
    CHECK(kernel_plan(kernel_named("split"), &long_sums, &plan, &why));
    CHECK(strstr(plan.steps[1].source.macros, "A_UNCUT=0"));

    // An aligned operand is copied only where the tensor cores need both transposed.
    for (int layout = 0; layout < 4; layout++) {
        Problem plain = large;
        plain.a_transposed = layout / 2;
        plain.b_transposed = layout % 2;
        plain.n = plain.k = plain.m = 2048;
        plain.type = plain.out = TYPE_BF16;
        CHECK(plan_for(plain, &hopper, 16ULL << 30).step_count == 1);
        plain.type = plain.out = TYPE_TF32;
        CHECK(plan_for(plain, &hopper, 16ULL << 30).step_count ==
              1 + (plain.a_transposed && !plain.b_transposed));
    }
    return 0;
}
