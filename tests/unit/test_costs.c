// The cost models put plans in the order in which an H100 has timed them.
#include "lib/plan/kernel.h"
#include "tests/unit/check.h"
#include "tests/unit/devices.h"
#include "tests/unit/product.h"

static double seconds(const char *kernel, Problem problem, Tile tile, const char *defines) {
    const Device device = test_device(90);
    const Request request = {.problem = problem,
                             .tile = tile,
                             .device = &device,
                             .defines = defines,
                             .workspace_limit = device.memory_bytes};
    Plan plan;
    Reason why;
    CHECK_THAT(kernel_plan(kernel_named(kernel), &request, &plan, &why), "%s", why.text);
    return plan.seconds;
}

// 113 us against 80.
static void test_a_large_c_of_16_bits_is_slow_to_transpose(void) {
    Problem problem = product(TYPE_F16, 5680, 7264, 240);
    problem.batch = 2;
    CHECK(seconds("wgmma", problem, (Tile){192, 128, 0}, "SWAP=1\n") >
          1.1 * seconds("wgmma", problem, (Tile){128, 192, 0}, "SWAP=0\n"));
}

// 82.1 us against 80.5.
static void test_stream_k_pays_for_its_partial_sums(void) {
    Problem problem = product(TYPE_BF16, 512, 4096, 14336);
    problem.b_transposed = true;
    CHECK(seconds("wgmma", problem, (Tile){128, 256, 0}, "STREAM_K=2\n") >
          seconds("wgmma", problem, (Tile){128, 128, 0}, "STREAM_K=1\n"));
}

// 5340 us against 4907.
static void test_a_second_block_hides_the_old_c(void) {
    Problem problem = product(TYPE_F64, 16384, 16384, 512);
    problem.beta = 1;
    CHECK(seconds("mma", problem, (Tile){128, 128, 16}, NULL) >
          seconds("mma", problem, (Tile){64, 128, 16}, NULL));
}

// 192 us against 180.
static void test_a_second_block_hides_the_combining_of_three_products(void) {
    const Problem problem = product(TYPE_C128, 3000, 3000, 128);
    CHECK(seconds("mma", problem, (Tile){64, 64, 16}, NULL) >
          seconds("mma", problem, (Tile){32, 64, 16}, NULL));
}

// 181 us against 130.
static void test_narrow_c64_gains_by_halves(void) {
    Problem problem = product(TYPE_C64, 58, 8436, 1053);
    problem.batch = 2;
    CHECK(seconds("warp", problem, (Tile){0}, NULL) >
          1.2 * seconds("auto", problem, (Tile){0}, NULL));
}

// No grouped call of wgmma has taken under 2.9 us.
static void test_groups_take_time_to_find(void) {
    Problem problem = product(TYPE_BF16, 576, 16, 16);
    problem.b_transposed = true;
    problem.groups = 33;
    CHECK(seconds("wgmma", problem, (Tile){0}, NULL) > 2.6e-6);
}

// It takes 4.8 us.
static void test_shifted_lines_start_late(void) {
    Problem problem = product(TYPE_E4M3, 64, 1471, 19);
    problem.b_transposed = true;
    problem.scaling = SCALING_BLOCK;
    CHECK(seconds("mma", problem, (Tile){32, 32, 64}, "PACK=0\n") > 4.2e-6);
}

int main(void) {
    test_a_large_c_of_16_bits_is_slow_to_transpose();
    test_stream_k_pays_for_its_partial_sums();
    test_a_second_block_hides_the_old_c();
    test_a_second_block_hides_the_combining_of_three_products();
    test_narrow_c64_gains_by_halves();
    test_groups_take_time_to_find();
    test_shifted_lines_start_late();
}
