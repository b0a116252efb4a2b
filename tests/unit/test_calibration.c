// Calibrates GPUs that exist only as a profile, which the calibration is not shown.
#include "tests/unit/check.h"
#include "tests/unit/devices.h"
#include "tool/calibrate/calibration.h"
#include "tool/check/random.h"

static struct {
    Device device;
    CostProfile truth;
    int fitting_left, race_length; // experiments
    uint64_t random;
} fake;

// The kernel and tile that the profile chooses, at their true cost and with 2% of noise.
static double true_seconds(const CostProfile *profile, Experiment experiment) {
    const Request request = {.problem = experiment.problem,
                             .tile = experiment.tile,
                             .device = &fake.device,
                             .profile = profile,
                             .defines = experiment.defines,
                             .workspace_limit = fake.device.memory_bytes};
    Plan plan;
    CHECK(kernel_plan(experiment.kernel, &request, &plan, &(Reason){0}));
    experiment.kernel = kernel_named(plan.kernel);
    experiment.tile = plan.tile;
    return experiment_forecast(&experiment, &fake.device, &fake.truth).seconds *
           exp(0.02 * random_normal(scramble(fake.random++)));
}

// While it fits, one time in twenty is three times too long.
static int time_fake(const CostProfile *profile, Experiment *experiments, int count, Phase phase) {
    const bool is_fitting = phase == PHASE_FITTING;
    count = MIN(count, is_fitting ? fake.fitting_left : fake.race_length);
    fake.fitting_left -= is_fitting * count;
    for (int i = 0; i < count; i++)
        experiments[i].seconds =
            true_seconds(profile, experiments[i]) * (is_fitting && i % 20 == 19 ? 3 : 1);
    return count;
}

static Calibration calibrate_fake(int arch, CostProfile truth, CostProfile start, int experiments) {
    fake.device = test_device(arch);
    fake.truth = truth;
    fake.fitting_left = experiments;
    fake.race_length = 60;
    const Calibration result = calibrate(&fake.device, &start, &start, time_fake);
    fprintf(stderr, "sm_%d: %d timed, %d raced, %.3fx, %.1f%% off for %.1f%%\n", arch, result.timed,
            result.raced, result.speed_up, 100 * result.error, 100 * result.holder_error);
    return result;
}

static void test_a_neutral_start_finds_the_shipped_costs(void) {
    const Calibration result = calibrate_fake(90, shipped_profile, profile_neutral(), 300);
    CHECK(result.raced >= 50 && result.speed_up > 1);
    CHECK(result.error < 0.03 && result.error < result.holder_error / 2);
}

static void test_another_gpu_gets_faster_plans(void) {
    CostProfile truth = shipped_profile;
    for (int i = 0; i < profile_constant_count(); i++)
        *profile_constant(&truth, i) *= exp(0.4 * random_normal(scramble(i)));
    const Calibration result = calibrate_fake(86, truth, shipped_profile, 300);
    CHECK(result.speed_up > 1.03 && result.error < result.holder_error / 2);
    // This GPU has no wgmma, so nothing was learnt of it.
    CHECK(fabs(result.profile.wgmma.tile / shipped_profile.wgmma.tile - 1) < 1e-9);
}

static void test_a_profile_is_kept_for_its_gpu_alone(void) {
    Device device = test_device(86), other = device;
    TEXT_SET(other.name, "another GPU");
    const CostProfile neutral = profile_neutral();
    CostProfile loaded;
    CHECK(!profile_load(&device, &loaded) && loaded.mma.launch == shipped_profile.mma.launch);
    CHECK(profile_store(&device, &neutral));
    CHECK(profile_load(&device, &loaded) && loaded.mma.launch == 2048);
    CHECK(!profile_load(&other, &loaded) && loaded.mma.launch == shipped_profile.mma.launch);
    setenv("XDG_CACHE_HOME", "/dev/null", 1);
    CHECK(!profile_store(&device, &neutral));
}

int main(void) {
    test_a_neutral_start_finds_the_shipped_costs();
    test_another_gpu_gets_faster_plans();
    test_a_profile_is_kept_for_its_gpu_alone();
}
