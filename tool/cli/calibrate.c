#include "tool/cli/calibrate.h"

#include "lib/base/clock.h"
#include "tool/base/notice.h"
#include "tool/calibrate/calibration.h"
#include "tool/cli/supervisor.h"
#include "tool/cli/tally.h"
#include "tool/cli/worker.h"
#include "tool/machine/gpu/gpu.h"

#include <stdlib.h>

#define USUAL_SECONDS 240
#define FITTING_SHARE 0.72
#define RACE_SIDE_SHARE 0.12
#define EXPERIMENT_SECONDS 0.01
// A shorter race could be won by luck.
#define SHORTEST_RACE 20

static struct {
    int device;
    double started, seconds;
    int disturbed;
    Reason failure; // of the last experiment that the machine failed
} run;

static Job job_of(const Experiment *experiment, Case *common) {
    *common = settings_default().common;
    common->verify = VERIFY_OFF;
    common->seconds = EXPERIMENT_SECONDS;
    common->is_experiment = true;
    TEXT_SET(common->defines, "%s", experiment->defines ? experiment->defines : "");
    return (Job){.common = common,
                 .problem = experiment->problem,
                 .kernel = {.name = experiment->kernel->name, .entry = ""},
                 .tile = {TILE_GIVEN, experiment->tile},
                 .device = run.device};
}

static int time_experiments(const CostProfile *profile, Experiment *experiments, int count,
                            Phase phase) {
    if (!count)
        return 0;
    Job *jobs = allocate(count * sizeof *jobs);
    Case *cases = allocate(count * sizeof *cases);
    for (int i = 0; i < count; i++)
        jobs[i] = job_of(&experiments[i], &cases[i]);
    worker_stop(); // the next one is forked with the profile
    gpu_plan_by(profile);
    const double end = phase == PHASE_FITTING ? run.started + FITTING_SHARE * run.seconds
                                              : clock_seconds() + RACE_SIDE_SHARE * run.seconds;
    int reached = 0;
    for (; reached < count && clock_seconds() < end; reached++) {
        const Result result = supervisor_run(&jobs[reached], count - reached, 0);
        if (result.machine_failed)
            refuse(&run.failure, "%s", result.detail);
        if (*result.disturbed)
            run.disturbed++;
        else if (status_has_speed(result.status))
            experiments[reached].seconds = result.time_us / 1e6;
    }
    free(jobs);
    free(cases);
    return reached;
}

// In the form of lib/plan/shipped_profile.def.
static void print_profile(CostProfile profile) {
    for (int i = 0; i < profile_constant_count(); i++)
        printf("COST(%s, %.3g)\n", profile_constant_name(i), *profile_constant(&profile, i));
}

static int give_up(const Calibration *result) {
    notice("--calibrate: only %d designs were timed and %d products raced, so nothing is kept: %s",
           result->timed, result->raced,
           run.disturbed > result->timed ? "another process is using the GPU"
           : *run.failure.text           ? run.failure.text
                                         : "it needs more --seconds");
    return EXIT_MACHINE_FAILED;
}

static int conclude(const Device *device, const Calibration *result) {
    if (result->raced < SHORTEST_RACE)
        return give_up(result);
    print_profile(result->profile);
    notice("the profile was fitted to %d times. On %d fresh products where it chooses otherwise "
           "than the old one, it is %.3fx as fast, and its forecasts are %.0f%% off (the old "
           "one's: %.0f%%)",
           result->timed, result->raced, result->speed_up, 100 * result->error,
           100 * result->holder_error);
    if (result->speed_up <= 1) {
        notice("the old profile stays in use");
        return 0;
    }
    if (!profile_store(device, &result->profile)) {
        notice("--calibrate: the profile cannot be kept: $XDG_CACHE_HOME/gemmbench, or else "
               "~/.cache/gemmbench, must be a folder that only you can use");
        return EXIT_MACHINE_FAILED;
    }
    notice("the new profile is kept for %s", device->name);
    return 0;
}

int calibrate_device(const Settings *settings) {
    const int asked = settings->common.device;
    if (asked == DEVICE_CPU) {
        notice("--calibrate: the CPU has no cost models; it needs a GPU");
        return EXIT_USAGE;
    }
    run.device = asked == DEVICE_DEFAULT ? 0 : asked;
    run.started = clock_seconds();
    run.seconds = settings->is_seconds_given ? settings->common.seconds : USUAL_SECONDS;
    Reason why;
    const Device *device = supervisor_device(run.device, &why);
    if (!device) {
        notice("GPU %d is not available: %s", run.device, why.text);
        return EXIT_MACHINE_FAILED;
    }
    notice("calibrating %s, which takes about %.0f s", device->name, run.seconds);
    CostProfile holder;
    profile_load(device, &holder);
    const CostProfile start = settings->starts_neutral ? profile_neutral() : shipped_profile;
    const Calibration result = calibrate(device, &start, &holder, time_experiments);
    return conclude(device, &result);
}
