#include "tool/calibrate/calibration.h"

#include "tool/base/watch.h"
#include "tool/calibrate/fit.h"

#include <stdlib.h>

// Early rounds are short, since each better profile chooses more telling experiments.
enum { FIRST_ROUND = 48, LONGEST_ROUND = 384, RIVALS_OF_EACH = 2 };
enum { RACE_LENGTH = 200, RACE_DRAWS = 10 * RACE_LENGTH };

static void draw_round(const Fit *fit, uint64_t *random, Experiment *experiments, int count) {
    for (int at = 0; at < count;) {
        const Experiment *first = &experiments[at];
        experiments[at++] = experiment_draw(fit->device, random);
        at += experiment_rivals(first, fit->device, &fit->profile, random, &experiments[at],
                                MIN(RIVALS_OF_EACH, count - at));
    }
}

static void fit_in_rounds(Fit *fit, uint64_t *random, Timer *timer) {
    Experiment *experiments = allocate(LONGEST_ROUND * sizeof *experiments);
    for (int count = FIRST_ROUND;; count = MIN(count + count / 2, LONGEST_ROUND)) {
        draw_round(fit, random, experiments, count);
        const int reached = timer(&fit->profile, experiments, count, PHASE_FITTING);
        for (int i = 0; i < reached; i++)
            if (experiments[i].seconds > 0)
                fit_observe(fit, &experiments[i]);
        fit_improve(fit);
        if (reached < count)
            break;
    }
    free(experiments);
}

static double miss(const Experiment *experiment, const Device *device, const CostProfile *profile) {
    return fabs(
        log(experiment_forecast(experiment, device, profile).seconds / experiment->seconds));
}

static void race(const Device *device, const CostProfile *holder, uint64_t *random, Timer *timer,
                 Calibration *result) {
    Experiment *own = allocate(sizeof *own * 2 * RACE_LENGTH), *holders = own + RACE_LENGTH;
    int count = 0;
    for (int draws = 0; draws < RACE_DRAWS && count < RACE_LENGTH; draws++) {
        own[count] = holders[count] = experiment_draw(device, random);
        count += experiment_forecast(&own[count], device, &result->profile).design !=
                 experiment_forecast(&own[count], device, holder).design;
    }
    count = timer(&result->profile, own, count, PHASE_RACING);
    count = timer(holder, holders, count, PHASE_RACING);
    double gain = 0, error = 0, holder_error = 0;
    for (int i = 0; i < count; i++) {
        if (!(own[i].seconds > 0 && holders[i].seconds > 0))
            continue;
        result->raced++;
        gain += log(holders[i].seconds / own[i].seconds);
        error += miss(&own[i], device, &result->profile);
        holder_error += miss(&holders[i], device, holder);
    }
    free(own);
    const double raced = result->raced ? (double)result->raced : NAN;
    result->speed_up = exp(gain / raced);
    result->error = expm1(error / raced);
    result->holder_error = expm1(holder_error / raced);
}

Calibration calibrate(const Device *device, const CostProfile *start, const CostProfile *holder,
                      Timer *timer) {
    uint64_t random = 0;
    Fit fit = fit_start(device, start);
    fit_in_rounds(&fit, &random, timer);
    Calibration result = {.profile = fit.profile, .timed = fit.observations.count};
    fit_free(&fit);
    race(device, holder, &random, timer, &result);
    return result;
}
