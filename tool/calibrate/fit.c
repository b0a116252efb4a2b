#include "tool/calibrate/fit.h"

#include "tool/base/watch.h"

#include <stdlib.h>

// Standard deviations of a logarithm: of a time about its model, and of a constant about its start.
#define TIME_DEVIATION 0.08
#define CONSTANT_DEVIATION 0.35
// No model is linear for long, so a constant moves by at most this factor at a time.
#define LONGEST_STEP 1.5
#define NUDGE 1e-6
#define REWEIGHTINGS 4

enum { CONSTANT_LIMIT = sizeof(CostProfile) / sizeof(double) };

typedef struct {
    double of[CONSTANT_LIMIT];
} Vector;

// A planner prices only the design that it chooses, and a later profile may choose another. So
// each time keeps the tangent of its design's model: the logarithm of the time should be that of
// the forecast, plus the slopes times the change in the logarithms of the constants.
typedef struct {
    Experiment experiment;
    uint64_t design;
    Vector slopes;
    double target; // what the slopes times the logarithms of the constants should come to
} Observation;

static Vector logarithms(CostProfile profile) {
    Vector vector = {0};
    for (int i = 0; i < profile_constant_count(); i++)
        vector.of[i] = log(*profile_constant(&profile, i));
    return vector;
}

static double dot(const double *left, const double *right, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += left[i] * right[i];
    return sum;
}

static void set_target(Observation *observation, Forecast forecast, const Vector *constants) {
    observation->target = log(observation->experiment.seconds / forecast.seconds) +
                          dot(observation->slopes.of, constants->of, CONSTANT_LIMIT);
}

Fit fit_start(const Device *device, const CostProfile *start) {
    return (Fit){device, *start, *start, {0}};
}

void fit_free(Fit *fit) {
    free(fit->observations.items);
}

void fit_observe(Fit *fit, const Experiment *experiment) {
    const Forecast forecast = experiment_forecast(experiment, fit->device, &fit->profile);
    Observation *observation = &LIST_ADD(&fit->observations, Observation);
    *observation = (Observation){.experiment = *experiment, .design = forecast.design};
    // The chosen kernel plans sooner than `auto`, and nearly always plans the same.
    Experiment direct = *experiment;
    direct.kernel = kernel_named(forecast.kernel);
    if (experiment_forecast(&direct, fit->device, &fit->profile).design == forecast.design)
        observation->experiment = direct;
    for (int i = 0; i < profile_constant_count(); i++) {
        CostProfile nudged = fit->profile;
        *profile_constant(&nudged, i) *= 1 + NUDGE;
        const Forecast other = experiment_forecast(&observation->experiment, fit->device, &nudged);
        if (other.design == forecast.design)
            observation->slopes.of[i] = log(other.seconds / forecast.seconds) / NUDGE;
    }
    const Vector constants = logarithms(fit->profile);
    set_target(observation, forecast, &constants);
}

// By Cholesky's method. It reads and overwrites the matrix's lower triangle.
static Vector solve(Vector *matrix, Vector right, int count) {
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++) {
            const double rest = matrix[i].of[j] - dot(matrix[i].of, matrix[j].of, j);
            matrix[i].of[j] = j < i ? rest / matrix[j].of[j] : sqrt(rest);
        }
        right.of[i] = (right.of[i] - dot(matrix[i].of, right.of, i)) / matrix[i].of[i];
    }
    for (int i = count - 1; i >= 0; i--) {
        right.of[i] /= matrix[i].of[i];
        for (int j = 0; j < i; j++)
            right.of[j] -= matrix[i].of[j] * right.of[i];
    }
    return right;
}

// A time counts the less, the further `guess` is from explaining it: some have causes that no
// model knows.
static Vector weighted_solution(const Fit *fit, const Vector *guess) {
    const int count = profile_constant_count();
    Vector *matrix = allocate(count * sizeof *matrix), right = logarithms(fit->start);
    for (int i = 0; i < count; i++) {
        matrix[i].of[i] = pow(TIME_DEVIATION / CONSTANT_DEVIATION, 2);
        right.of[i] *= matrix[i].of[i];
    }
    for (int at = 0; at < fit->observations.count; at++) {
        const Observation *observation = &LIST_AT(&fit->observations, Observation, at);
        const double *slopes = observation->slopes.of;
        const double miss = observation->target - dot(slopes, guess->of, count);
        const double weight = 1 / (1 + pow(miss / (2 * TIME_DEVIATION), 2));
        for (int i = 0; i < count; i++) {
            right.of[i] += weight * slopes[i] * observation->target;
            for (int j = 0; j <= i && slopes[i] != 0; j++)
                matrix[i].of[j] += weight * slopes[i] * slopes[j];
        }
    }
    const Vector solution = solve(matrix, right, count);
    free(matrix);
    return solution;
}

void fit_improve(Fit *fit) {
    const Vector before = logarithms(fit->profile);
    for (int at = 0; at < fit->observations.count; at++) {
        Observation *observation = &LIST_AT(&fit->observations, Observation, at);
        const Forecast forecast =
            experiment_forecast(&observation->experiment, fit->device, &fit->profile);
        if (forecast.design == observation->design)
            set_target(observation, forecast, &before);
    }
    Vector after = before;
    for (int pass = 0; pass < REWEIGHTINGS; pass++)
        after = weighted_solution(fit, &after);
    for (int i = 0; i < profile_constant_count(); i++)
        *profile_constant(&fit->profile, i) *=
            fmin(fmax(exp(after.of[i] - before.of[i]), 1 / LONGEST_STEP), LONGEST_STEP);
}
