// The short search of `skinny` does about as well as trying every design, which it does for a tile
// that is asked for.
#include "lib/plan/kernel.h"
#include "tests/unit/check.h"
#include "tests/unit/devices.h"
#include "tool/check/inputs.h"

#define PROBLEMS 140

static int64_t draw_side(uint64_t draw, double largest) {
    return (int64_t)pow(largest, random_fraction(scramble(draw)));
}

static Problem draw_problem(uint64_t number) {
    const Type type = (Type)(number % TYPE_FOLD8);
    return (Problem){.type = type,
                     .out = type_info(type)->out,
                     .a_transposed = number & 1,
                     .b_transposed = number & 2,
                     .m = draw_side(3 * number, 200),
                     .n = draw_side(3 * number + 1, 20000),
                     .k = draw_side(3 * number + 2, 20000),
                     .batch = number % 5 ? 1 : 100,
                     .alpha = 1};
}

// Its own plan's time over that of the best of its own tile and the listed ones.
static double loss(Request request) {
    const Kernel *skinny = kernel_named("skinny");
    Plan plan;
    Reason why;
    CHECK_THAT(kernel_plan(skinny, &request, &plan, &why), "%s", why.text);
    const double own = plan.seconds;
    Tile tiles[16] = {{plan.tile.m, plan.tile.n, 0}};
    const int count = 1 + skinny->tiles(&request, tiles + 1, COUNT_OF(tiles) - 1);
    double best = own;
    for (int i = 0; i < count; i++) {
        request.tile = tiles[i];
        if (kernel_plan(skinny, &request, &plan, &why))
            best = fmin(best, plan.seconds);
    }
    return own / best;
}

int main(void) {
    double sum = 0;
    for (int i = 0; i < PROBLEMS; i++) {
        const Device device = test_device(test_archs[i % COUNT_OF(test_archs)]);
        const double ratio = loss(
            (Request){.problem = draw_problem(i), .device = &device, .workspace_limit = SIZE_MAX});
        CHECK_THAT(ratio < 1.25, "problem %d takes %.2f times its best", i, ratio);
        sum += ratio;
    }
    CHECK_THAT(sum / PROBLEMS < 1.01, "the mean is %.3f times the best", sum / PROBLEMS);
    return 0;
}
