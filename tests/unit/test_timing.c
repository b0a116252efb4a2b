// The figures of a row, the choice of the baseline and the noticing of disturbances, on a fake GPU.
#include "tests/unit/check.h"
#include "tests/unit/fake_gpu.h"
#include "tool/measure/baseline.h"
#include "tool/measure/measure.h"

#define CHECK_NEAR(value, expected)                                                                \
    CHECK_THAT(fabs((value) / (expected)-1) < 5e-3, "%s is %g, not %g", #value, (double)(value),   \
               (double)(expected))

// At the full clock. A hot kernel that runs alone is slowed to 1.5 times its time.
#define COOL 500.0
#define HOT (1.5 * FAKE_LIMIT_WATTS)
#define US 1e-6

static const Problem product = {
    .type = TYPE_F32, .out = TYPE_F32, .m = 4, .n = 5, .k = 10, .batch = 1, .alpha = 1};
static Workbench *bench;

static void set_up(Problem problem, Power power, double seconds) {
    static uint64_t seed; // a new one makes a new workbench
    const Case request = {.problem = problem,
                          .init = PATTERN_UNIFORM,
                          .seed = ++seed,
                          .power = power,
                          .seconds = seconds};
    bench = workbench_for(fake_gpu(), &request, &(Reason){0});
    CHECK(bench);
    bench->baseline_sought = true;
}

static FakeRunner *runner(double seconds, double watts) {
    return fake_runner(&bench->request.problem, seconds, watts);
}

#define ADOPT(...)                                                                                 \
    baseline_adopt(bench, (Runner *const *)(FakeRunner *[]){__VA_ARGS__},                          \
                   COUNT_OF(((FakeRunner *[]){__VA_ARGS__})))

static Result row_of(FakeRunner *kernel) {
    Result result = result_blank();
    const Trial trial = measure(bench, &kernel->runner, &result);
    if (trial.outcome != TRIAL_PASSED)
        result.status = STATUS_WRONG;
    fake_destroy(&kernel->runner);
    return result;
}

static void test_rates(void) {
    set_up(product, POWER_BURST, 0.25);
    ADOPT(runner(250 * US, COOL));
    Result row = row_of(runner(100 * US, COOL));
    CHECK(row.status == STATUS_OK && !strcmp(row.timing, "graph") && !*row.disturbed &&
          !*row.detail);
    CHECK_NEAR(row.time_us, 100);
    CHECK_NEAR(row.cublas_us, 250);
    CHECK_NEAR(row.vs_cublas, 2.5);
    CHECK_NEAR(row.gflops, 0.004); // 400 operations
    CHECK_NEAR(row.pct_peak, 0.1);
    CHECK_NEAR(row.gbps, 0.0044); // 110 elements
    CHECK_NEAR(row.pct_roofline, 0.22);
    CHECK(isnan(row.watts) && isnan(row.gflops_per_watt));
    bench->request.peak_gflops = 0.008;
    row = row_of(runner(100 * US, COOL));
    CHECK_NEAR(row.pct_peak, 50);

    Problem sum = product;
    sum.op = OP_ADD;
    sum.k = 1;
    set_up(sum, POWER_BURST, 0.25);
    row = row_of(runner(100 * US, COOL));
    CHECK_NEAR(row.pct_peak, 0.12); // of the bandwidth, for 60 elements
    CHECK(isnan(row.vs_cublas) && isnan(row.cublas_us));
}

static void test_time_is_the_same_whatever_the_baseline(Power power, double call_us) {
    const double slowdown = power == POWER_SUSTAINED ? 1.5 : 1;
    static const double ratios[] = {0, 0.2, 1, 1.24, 1.26, 12};
    for (int i = 0; i < COUNT_OF(ratios); i++) {
        set_up(product, power, 0.25);
        if (ratios[i])
            ADOPT(runner(ratios[i] * call_us * US, HOT));
        const Result row = row_of(runner(call_us * US, HOT));
        CHECK_NEAR(row.time_us, slowdown * call_us);
        if (ratios[i])
            CHECK_NEAR(row.vs_cublas, ratios[i]);
    }
}

static void test_sustained_sides_run_alone_and_are_checked(void) {
    set_up(product, POWER_SUSTAINED, 1);
    FakeRunner *baseline = runner(300 * US, COOL);
    ADOPT(baseline);
    Result row = row_of(runner(100 * US, HOT));
    CHECK(fake.now > 2 && fake.rested < 0.2);
    CHECK_NEAR(row.vs_cublas, 2);
    CHECK_NEAR(row.watts, FAKE_LIMIT_WATTS);
    CHECK_NEAR(row.gflops_per_watt, row.gflops / row.watts);
    CHECK(row.clock_mhz < 0.7 * FAKE_CLOCK_MHZ);

    baseline->wrong_from = fake.now + 2;
    row = row_of(runner(100 * US, HOT));
    CHECK(row.status == STATUS_OK && isnan(row.vs_cublas) && strstr(row.detail, "cuBLAS fails"));
    FakeRunner *kernel = runner(100 * US, HOT);
    kernel->wrong_from = fake.now + 1;
    CHECK(row_of(kernel).status == STATUS_WRONG);
}

static void test_the_fastest_right_candidate_is_chosen(double seconds) {
    set_up(product, POWER_BURST, seconds);
    FakeRunner *refusing = runner(10 * US, COOL), *wrong = runner(50 * US, COOL);
    refusing->refuses = true;
    wrong->wrong_from = 0;
    ADOPT(runner(400 * US, COOL), refusing, runner(102 * US, COOL), wrong, runner(100 * US, COOL));
    Result row = row_of(runner(100 * US, COOL));
    CHECK_NEAR(row.cublas_us, 100);
    CHECK(strstr(row.detail, "a slower baseline") && strstr(row.detail, "fails the check"));

    set_up(product, POWER_BURST, seconds);
    wrong = runner(50 * US, COOL);
    wrong->wrong_from = 0;
    ADOPT(wrong);
    row = row_of(runner(100 * US, COOL));
    CHECK(row.status == STATUS_OK && isnan(row.vs_cublas) && strstr(row.detail, "cuBLAS fails"));
}

static void test_candidates_are_chosen_in_the_state_that_is_timed(void) {
    set_up(product, POWER_BURST, 0.25);
    ADOPT(runner(100 * US, HOT), runner(103 * US, COOL));
    for (int i = 0; i < 3; i++) {
        bench->request.power = i % 2 ? POWER_SUSTAINED : POWER_BURST;
        const Result row = row_of(runner(100 * US, COOL));
        CHECK_NEAR(row.cublas_us, i % 2 ? 103 : 100);
    }
    bench->request.power = POWER_SUSTAINED;
    bench->request.seconds = 0.05;
    const Result quick = row_of(runner(100 * US, COOL));
    CHECK_NEAR(quick.cublas_us, 150);
}

static void test_both_sides_are_launched_alike(void) {
    set_up(product, POWER_BURST, 0.25);
    ADOPT(runner(100 * US, COOL));
    FakeRunner *kernel = runner(100 * US, COOL);
    kernel->runner.unrecordable = true;
    CHECK(!strcmp(row_of(kernel).timing, "direct"));
}

static void test_a_neighbour(Power power, double call_us) {
    set_up(product, power, 0.25);
    ADOPT(runner(call_us * US, COOL));
    fake.neighbour_goes = INFINITY;
    Result row = row_of(runner(call_us * US, COOL));
    CHECK(row.status == STATUS_OK && !strcmp(row.disturbed, "shared") && isnan(row.watts));

    // One that leaves during the first attempt costs only time.
    fake.neighbour_goes = fake.now + 0.1 + 6 * call_us * US;
    row = row_of(runner(call_us * US, COOL));
    CHECK(!*row.disturbed);
    CHECK_NEAR(row.time_us, call_us);
}

static void test_a_choice_made_beside_a_neighbour_is_made_again(void) {
    set_up(product, POWER_BURST, 0.25);
    FakeRunner *best = runner(200 * US, COOL);
    ADOPT(runner(120 * US, COOL), best);
    fake.neighbour_goes = INFINITY;
    CHECK(baseline_for(bench));
    fake.neighbour_goes = 0;
    best->seconds = 100 * US;
    const Result row = row_of(runner(100 * US, COOL));
    CHECK_NEAR(row.cublas_us, 100);
}

static void test_a_pause(Power power) {
    // Wherever it falls: in the choice, the fitting, the settling or the samples.
    for (int step = 0; step < 27; step++) {
        const double at = 1e-4 * pow(1.5, step);
        set_up(product, power, 0.25);
        ADOPT(runner(200 * US, HOT));
        fake.pause_at = at;
        const Result row = row_of(runner(100 * US, HOT));
        CHECK_THAT(!*row.disturbed, "a pause at %g s was not made up for", at);
        CHECK_NEAR(row.time_us, power == POWER_SUSTAINED ? 150 : 100);
        CHECK_NEAR(row.vs_cublas, 2);
    }
    set_up(product, power, 0.25);
    fake.pause_at = fake.pause_interval = 0.1;
    CHECK(!strcmp(row_of(runner(100 * US, HOT)).disturbed, "paused"));
}

static void test_no_seconds_means_no_rest_and_no_second_attempt(Power power) {
    set_up(product, power, 0);
    ADOPT(runner(100 * US, HOT), runner(101 * US, HOT));
    fake.neighbour_goes = INFINITY;
    const Result row = row_of(runner(100 * US, HOT));
    CHECK(row.status == STATUS_OK && !*row.disturbed && isnan(row.watts));
    // One for each candidate, three samples of each side, and the final pass.
    CHECK(fake.rested == 0 && fake.bursts == 2 + 6 + 1);
}

int main(void) {
    test_rates();
    test_sustained_sides_run_alone_and_are_checked();
    test_the_fastest_right_candidate_is_chosen(0.25);
    test_the_fastest_right_candidate_is_chosen(0);
    test_candidates_are_chosen_in_the_state_that_is_timed();
    test_both_sides_are_launched_alike();
    test_a_choice_made_beside_a_neighbour_is_made_again();
    for (Power power = POWER_BURST; power <= POWER_SUSTAINED; power++) {
        test_time_is_the_same_whatever_the_baseline(power, 50);
        test_time_is_the_same_whatever_the_baseline(power, 2000);
        test_a_neighbour(power, 20);
        test_a_neighbour(power, 20000);
        test_a_pause(power);
        test_no_seconds_means_no_rest_and_no_second_attempt(power);
    }
    return 0;
}
