#include "tool/calibrate/experiment.h"

#include "lib/base/hash.h"
#include "tool/check/random.h"

// Beyond this a call only costs time, and its time says nothing new.
#define LONGEST_SECONDS 2e-3
#define MOST_BYTES 4e8
// Slower designs are never chosen, so the models need not know them well.
#define RIVAL_MARGIN 1.6
#define RIVAL_TRIES 24
#define TILE_LIMIT 64

static double draw_fraction(uint64_t *random) {
    return random_fraction(scramble((*random)++));
}

static int draw_below(uint64_t *random, int end) {
    return (int)(draw_fraction(random) * end);
}

// Uniform in its logarithm.
static int64_t draw_count(uint64_t *random, double least, double most) {
    return llround(least * pow(most / least, draw_fraction(random)));
}

Forecast experiment_forecast(const Experiment *experiment, const Device *device,
                             const CostProfile *profile) {
    const Request request = {.problem = experiment->problem,
                             .tile = experiment->tile,
                             .device = device,
                             .profile = profile,
                             .defines = experiment->defines,
                             .workspace_limit = device->memory_bytes};
    Plan plan;
    if (!kernel_plan(experiment->kernel, &request, &plan, &(Reason){0}))
        return (Forecast){.seconds = NAN};
    uint64_t design = HASH_START;
    for (const Step *step = plan.steps; step < plan.steps + plan.step_count; step++)
        design = hash_bytes(hash_text(design, step->source.macros), &step->grid, sizeof step->grid);
    return (Forecast){plan.seconds, hash_bytes(design, &plan.workspace_bytes, sizeof(size_t)),
                      plan.kernel};
}

// Half have the sides of real programs' products: large, and multiples of 16.
static void draw_sides(Problem *problem, uint64_t *random) {
    const bool is_large = draw_below(random, 2);
    const int multiple = draw_below(random, 4) < (is_large ? 3 : 2) ? 16 : 1;
    int64_t *const sides[] = {&problem->m, &problem->n, &problem->k};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        const int64_t side =
            is_large ? draw_count(random, 256, 8192) : draw_count(random, 1, 16384);
        *sides[i] = ROUND_UP(side, multiple);
    }
    problem->batch = draw_below(random, 4) ? 1 : draw_count(random, 2, 65536);
}

static Problem draw_problem(uint64_t *random) {
    static const Type types[] = {TYPE_F64,  TYPE_F32, TYPE_F32, TYPE_TF32, TYPE_F16, TYPE_BF16,
                                 TYPE_E4M3, TYPE_I32, TYPE_I8,  TYPE_C64,  TYPE_C128};
    const Type type = types[draw_below(random, COUNT_OF(types))];
    Problem problem = {.type = type, .out = type_info(type)->out, .alpha = 1};
    problem.a_transposed = draw_below(random, 2);
    problem.b_transposed = draw_below(random, 2);
    draw_sides(&problem, random);
    problem.beta = draw_below(random, 4) ? 0 : 1 + draw_below(random, 2);
    if (type == TYPE_E4M3 && problem.batch == 1 && draw_below(random, 2))
        problem.scaling = SCALING_BLOCK;
    else if (!type_is_integer(type) && !type_is_complex(type) && !draw_below(random, 10))
        problem.epilogue = EPILOGUE_BIAS_GELU;
    return problem;
}

Experiment experiment_draw(const Device *device, uint64_t *random) {
    for (;;) {
        const Experiment experiment = {draw_problem(random), kernel_named("auto"), .seconds = NAN};
        if (problem_footprint(&experiment.problem) <
                fmin(MOST_BYTES, (double)device->memory_bytes / 16) &&
            experiment_forecast(&experiment, device, &shipped_profile).seconds < LONGEST_SECONDS)
            return experiment;
    }
}

static Experiment draw_rival(const Experiment *experiment, const Device *device, uint64_t *random) {
    static const char *const kernels[] = {"wgmma", "split", "mma", "warp", "skinny", "tiny"};
    // Each planner reads its own, and passes over the rest.
    static const char *const settings[] = {
        "",
        "CLUSTER_M=1\nCLUSTER_N=1\nSLICES=1\nSPLITS=1\n",
        "CLUSTER_M=2\nCLUSTER_N=1\nSLICES=2\nSPLITS=2\n",
        "CLUSTER_M=1\nCLUSTER_N=2\nWARPS=4\nTENSOR=0\n",
        "CLUSTER_M=2\nCLUSTER_N=2\nWARPS=8\nTENSOR=1\n",
        "STREAM_K=0\nSLICES=4\nSPLITS=4\n",
        "STREAM_K=1\nSLICES=8\nSPLITS=16\n",
        "SWAP=1\nUNCUT=2\n",
    };
    Experiment rival = *experiment;
    rival.kernel = kernel_named(kernels[draw_below(random, COUNT_OF(kernels))]);
    rival.defines = settings[draw_below(random, COUNT_OF(settings))];
    const Request request = {
        .problem = rival.problem, .device = device, .workspace_limit = device->memory_bytes};
    Tile tiles[TILE_LIMIT];
    const bool has_tiles = rival.kernel->tiles && draw_below(random, 2) &&
                           isfinite(experiment_forecast(&rival, device, &shipped_profile).seconds);
    const int count = has_tiles ? rival.kernel->tiles(&request, tiles, TILE_LIMIT) : 0;
    if (count)
        rival.tile = tiles[draw_below(random, count)];
    return rival;
}

int experiment_rivals(const Experiment *experiment, const Device *device,
                      const CostProfile *profile, uint64_t *random, Experiment *rivals, int limit) {
    const Forecast best = experiment_forecast(experiment, device, profile);
    int count = 0;
    for (int tries = 0; tries < RIVAL_TRIES && count < limit; tries++) {
        const Experiment rival = draw_rival(experiment, device, random);
        const Forecast forecast = experiment_forecast(&rival, device, profile);
        bool is_new =
            forecast.seconds < RIVAL_MARGIN * best.seconds && forecast.design != best.design;
        for (int i = 0; is_new && i < count; i++)
            is_new = experiment_forecast(&rivals[i], device, profile).design != forecast.design;
        if (is_new)
            rivals[count++] = rival;
    }
    return count;
}
