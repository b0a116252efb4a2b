#include "tool/measure/workbench.h"

#include "tool/base/watch.h"

#include <stdlib.h>

#define OPERAND_ALIGNMENT 1024
// For cuBLAS's workspace, loaded kernels, graphs and the buffer that empties the cache.
#define RESERVED_BYTES (640.0 * 1024 * 1024)
// Beyond this share of the machine's memory, a reference is made in bands, anew for each check.
#define REFERENCE_MEMORY_SHARE 16

static Workbench current;

static bool shares_workbench(const Case *left, const Case *right) {
    return problem_equal(&left->problem, &right->problem) && left->init == right->init &&
           left->seed == right->seed && left->verify == right->verify &&
           left->cache == right->cache;
}

static void clear(Workbench *bench) {
    if (bench->machine) {
        if (bench->baseline)
            bench->baseline->destroy(bench->baseline);
        for (Pass pass = 0; pass < PASS_COUNT; pass++)
            bench->machine->release(bench->references[pass].sums);
        bench->machine->release(bench->sets[0].at[OPERAND_A]);
    }
    memset(bench, 0, sizeof *bench);
}

static void allocate_sets(Workbench *bench) {
    const Problem *problem = &bench->request.problem;
    size_t offsets[OPERAND_COUNT];
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        offsets[operand] = bench->set_bytes;
        bench->set_bytes += ROUND_UP(problem_bytes(problem, operand), OPERAND_ALIGNMENT);
    }
    char *memory = bench->machine->allocate(bench->set_bytes * bench->set_count);
    for (int set = 0; set < bench->set_count; set++) {
        bench->sets[set] = (Operands){.alpha = problem->alpha, .beta = problem->beta};
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            bench->sets[set].at[operand] = memory + set * bench->set_bytes + offsets[operand];
    }
}

Workbench *workbench_for(const Machine *machine, const Case *request, Reason *why) {
    Workbench *bench = &current;
    if (bench->machine == machine && shares_workbench(&bench->request, request)) {
        bench->request = *request;
        return bench;
    }
    clear(bench);

    const Problem *problem = &request->problem;
    const double footprint = problem_footprint(problem), free_bytes = (double)machine->free_bytes();
    const double sets =
        request->cache == CACHE_COLD
            ? fmin(SET_LIMIT, ceil(2 * (double)machine->device.cache_bytes / footprint))
            : 1;
    const double band_limit =
        fmin((double)problem->m * (double)problem->n * (double)problem->batch,
             fmax((double)problem->n, floor(free_bytes / REFERENCE_MEMORY_SHARE / sizeof(Sums))));
    const double references =
        request->verify == VERIFY_OFF ? 0 : PASS_COUNT * band_limit * sizeof(Sums);
    const double needed = sets * footprint + references + RESERVED_BYTES;
    if (needed > free_bytes) {
        refuse(why, "out of memory: it needs %.0f bytes (%.4g GB), and %.0f (%.4g GB) are free",
               needed, needed / 1e9, free_bytes, free_bytes / 1e9);
        return NULL;
    }
    bench->machine = machine;
    bench->request = *request;
    bench->set_count = (int)sets;
    bench->band_limit = (int64_t)band_limit;
    bench->spare_bytes = (size_t)(free_bytes - needed);
    allocate_sets(bench);
    return bench;
}

Inputs workbench_inputs(const Workbench *bench, Pass pass, Poison poison) {
    const Pattern patterns[PASS_COUNT] = {PATTERN_EXACT, PATTERN_PRECISION, bench->request.init};
    Inputs inputs = inputs_for(&bench->request.problem, patterns[pass], bench->request.seed);
    inputs.changed_a = pass == PASS_FINAL;
    inputs.poison = poison;
    return inputs;
}

Operands workbench_fill(const Workbench *bench, const Inputs *inputs, Operands operands) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        bench->machine->fill(inputs, operand, operands.at[operand]);
    operands.alpha = inputs->problem.alpha;
    operands.beta = inputs->problem.beta;
    return operands;
}

void workbench_fill_sets(Workbench *bench) {
    const Inputs inputs =
        inputs_for(&bench->request.problem, bench->request.init, bench->request.seed);
    workbench_fill(bench, &inputs, bench->sets[0]);
    for (int filled = 1; filled < bench->set_count; filled *= 2)
        bench->machine->copy(bench->sets[filled].at[OPERAND_A], bench->sets[0].at[OPERAND_A],
                             bench->set_bytes * MIN(filled, bench->set_count - filled));
}

double workbench_timeout(const Workbench *bench) {
    const Case *request = &bench->request;
    return request->timeout > 0 ? request->timeout : 3 + problem_flops(&request->problem) / 1e9;
}

void *workbench_download(const Workbench *bench, Operands operands, Operand operand) {
    const size_t bytes = problem_bytes(&bench->request.problem, operand);
    void *copy = allocate(bytes);
    bench->machine->copy(copy, operands.at[operand], bytes);
    return copy;
}
