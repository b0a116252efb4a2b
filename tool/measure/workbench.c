#include "tool/measure/workbench.h"

#include "lib/base/storage.h"
#include "tool/base/watch.h"
#include "tool/check/groups.h"
#include "tool/check/input_files.h"

#include <inttypes.h>
#include <stdlib.h>

#define OPERAND_ALIGNMENT 1024
// For cuBLAS's workspace, loaded kernels, graphs and the buffer that empties the cache.
#define RESERVED_BYTES (640.0 * 1024 * 1024)
// A band of a reference takes at most this share of the machine's memory.
#define BAND_MEMORY_SHARE (1.0 / 16)
// References are kept in this share of what the rest leaves, so that a kernel's workspace has room
// too.
#define KEPT_MEMORY_SHARE 0.5

static Workbench current;

static bool shares_workbench(const Case *left, const Case *right) {
    return problem_equal(&left->problem, &right->problem) && left->init == right->init &&
           left->seed == right->seed && left->verify == right->verify &&
           left->cache == right->cache &&
           !memcmp(left->group_sizes, right->group_sizes, sizeof left->group_sizes) &&
           !strcmp(left->input_paths[OPERAND_A], right->input_paths[OPERAND_A]) &&
           !strcmp(left->input_paths[OPERAND_B], right->input_paths[OPERAND_B]);
}

static void release_sets(const Workbench *bench) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        bench->machine->release(bench->alone[operand]);
    bench->machine->release(bench->pool);
    for (Extra extra = 0; extra < EXTRA_COUNT; extra++)
        bench->machine->release(bench->extras[extra]);
}

static void clear(Workbench *bench) {
    if (bench->machine) {
        if (bench->baseline)
            bench->baseline->destroy(bench->baseline);
        for (Pass pass = 0; pass < PASS_COUNT; pass++)
            bench->machine->release(bench->references[pass].sums);
        bench->machine->release(bench->passing_band);
        for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++)
            bench->machine->release(bench->given[operand].elements);
        release_sets(bench);
    }
    memset(bench, 0, sizeof *bench);
}

static size_t offset_bytes(const Problem *problem, Operand operand) {
    return (size_t)problem->storage[operand].offset * type_bytes(problem_type(problem, operand));
}

static size_t held_bytes(const Problem *problem, Operand operand) {
    return offset_bytes(problem, operand) + problem_bytes(problem, operand);
}

// Where the operand's offset counts from.
static char *held_start(const Workbench *bench, Operands operands, Operand operand) {
    return (char *)operands.at[operand] - offset_bytes(&bench->request.problem, operand);
}

// The first set that lies in the pool. A user's kernel may take A and B as one array, and its
// overruns are caught by guard pages of its own.
static int first_pooled(const Workbench *bench) {
    return bench->request.is_user_kernel ? 0 : 1;
}

static void allocate_sets(Workbench *bench) {
    const Problem *problem = &bench->request.problem;
    const int first = first_pooled(bench);
    size_t starts[OPERAND_COUNT];
    bench->set_bytes = 0;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        bench->alone[operand] =
            first ? bench->machine->allocate(held_bytes(problem, operand)) : NULL;
        starts[operand] = bench->set_bytes;
        bench->set_bytes += ROUND_UP(held_bytes(problem, operand), OPERAND_ALIGNMENT);
    }
    const size_t pool_bytes = bench->set_bytes * (bench->set_count - first);
    bench->pool = pool_bytes ? bench->machine->allocate(pool_bytes) : NULL;
    for (Extra extra = 0; extra < EXTRA_COUNT; extra++) {
        const size_t bytes = extra_bytes(problem, extra);
        bench->extras[extra] = bytes ? bench->machine->allocate(bytes) : NULL;
    }
    const Operands common = {
        .bias = bench->extras[EXTRA_BIAS],
        .scales = {bench->extras[EXTRA_A_SCALES], bench->extras[EXTRA_B_SCALES]},
        .group_ends = bench->extras[EXTRA_GROUP_ENDS],
        .host_group_ends = problem->groups ? bench->group_ends : NULL};
    for (int set = 0; set < bench->set_count; set++) {
        bench->sets[set] = operands_with_scalars(problem, common);
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
            char *start = set < first
                              ? bench->alone[operand]
                              : bench->pool + (set - first) * bench->set_bytes + starts[operand];
            bench->sets[set].at[operand] = start + offset_bytes(problem, operand);
        }
    }
}

bool workbench_takes(const Problem *problem, Reason *why) {
    if (!storage_check(problem, why))
        return false;
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const Matrix matrix = problem_matrix(problem, operand);
        if (matrix.stride && !storage_items_are_apart(problem, operand))
            return refuse(why,
                          "with ld%c %" PRId64 " and a stride of %" PRId64
                          ", the items of %c neither follow each other nor lie side by side; a "
                          "stride of 0 shares one matrix",
                          "ab"[operand], matrix.ld, matrix.stride, "AB"[operand]);
    }
    return true;
}

static bool has_pass(const Case *request, Pass pass) {
    const bool has_files = *request->input_paths[OPERAND_A] || *request->input_paths[OPERAND_B];
    // Integers have no precision to lose.
    const bool is_real = !type_is_integer(request->problem.type);
    if (pass == PASS_UNIFORM)
        return is_real && request->problem.op == OP_GEMM &&
               (has_files || request->init != PATTERN_UNIFORM);
    return pass == PASS_PRECISION ? is_real : pass != PASS_GIVEN || has_files;
}

bool workbench_has_pass(const Workbench *bench, Pass pass) {
    return has_pass(&bench->request, pass);
}

static bool load_files(Workbench *bench, Reason *why) {
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        if (!*bench->request.input_paths[operand])
            continue;
        Given on_host;
        size_t bytes;
        if (!input_files_load(&bench->request, operand, &on_host, &bytes, why))
            return false;
        bench->given[operand] = on_host;
        bench->given[operand].elements = bench->machine->allocate(bytes);
        bench->machine->copy(bench->given[operand].elements, on_host.elements, bytes);
        free(on_host.elements);
    }
    return true;
}

// For an element of C.
static double sums_bytes(const Problem *problem) {
    return (double)(element_parts(problem) * sizeof(Sums));
}

// The least that a workbench holds for the case.
static double needed_bytes(const Case *request, double sets, double band_limit) {
    const Problem *problem = &request->problem;
    double bytes = sets * problem_footprint(problem) + RESERVED_BYTES;
    for (Extra extra = 0; extra < EXTRA_COUNT; extra++)
        bytes += (double)extra_bytes(problem, extra);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Matrix matrix = problem_matrix(problem, operand);
        bytes += sets * (double)offset_bytes(problem, operand);
        if (operand != OPERAND_C && *request->input_paths[operand])
            bytes += (double)matrix.rows * (double)matrix.columns *
                     (double)(matrix.stride ? problem_items(problem, operand) : 1) *
                     type_bytes(problem->type);
    }
    return bytes + (request->verify != VERIFY_OFF ? band_limit * sums_bytes(problem) : 0);
}

// The exact pass comes first, and is also the one that is run most often.
static void make_room_for_references(Workbench *bench) {
    const Problem *problem = &bench->request.problem;
    int64_t room = (int64_t)((double)bench->spare_bytes * KEPT_MEMORY_SHARE / sums_bytes(problem));
    for (Pass pass = 0; pass < PASS_COUNT && bench->request.verify != VERIFY_OFF; pass++) {
        const int64_t elements =
            has_pass(&bench->request, pass) ? MIN(room, problem_elements(problem, OPERAND_C)) : 0;
        bench->references[pass].room = elements;
        bench->spare_bytes -= elements * (size_t)sums_bytes(problem);
        room -= elements;
    }
}

Workbench *workbench_for(const Machine *machine, const Case *request, Reason *why) {
    Workbench *bench = &current;
    if (bench->machine == machine && shares_workbench(&bench->request, request)) {
        const int was_first = first_pooled(bench);
        bench->request = *request;
        if (first_pooled(bench) != was_first) {
            release_sets(bench);
            allocate_sets(bench);
        }
        return bench;
    }
    clear(bench);

    const Problem *problem = &request->problem;
    if (!workbench_takes(problem, why))
        return NULL;
    const double footprint = problem_footprint(problem), free_bytes = (double)machine->free_bytes();
    const double sets =
        request->cache == CACHE_COLD
            ? fmin(SET_LIMIT, ceil(2 * (double)machine->device.cache_bytes / footprint))
            : 1;
    const double band_limit =
        fmin((double)problem->m * (double)problem->n * (double)problem->batch,
             fmax((double)problem->n, floor(free_bytes * BAND_MEMORY_SHARE / sums_bytes(problem))));
    const double needed = needed_bytes(request, sets, band_limit);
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
    make_room_for_references(bench);
    groups_settle(request, bench->group_ends);
    if (!load_files(bench, why)) {
        clear(bench);
        return NULL;
    }
    allocate_sets(bench);
    return bench;
}

Inputs workbench_timed_inputs(const Workbench *bench) {
    Inputs inputs = inputs_for(&bench->request.problem, bench->request.init, bench->request.seed);
    memcpy(inputs.given, bench->given, sizeof inputs.given);
    return inputs;
}

Inputs workbench_inputs(const Workbench *bench, Pass pass, Poison poison) {
    static const Pattern own[] = {[PASS_EXACT] = PATTERN_EXACT,
                                  [PASS_PRECISION] = PATTERN_PRECISION,
                                  [PASS_UNIFORM] = PATTERN_UNIFORM};
    Inputs inputs = pass < PASS_GIVEN
                        ? inputs_for(&bench->request.problem, own[pass], bench->request.seed)
                        : workbench_timed_inputs(bench);
    inputs.changed_a = pass == PASS_FINAL;
    inputs.poison = poison;
    return inputs;
}

// What an offset skips is watched only in the sets. Memory from elsewhere is its owner's to watch.
static Inputs with_leading_gaps(const Workbench *bench, Inputs inputs, Operands operands) {
    for (int set = 0; set < bench->set_count; set++)
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            if (bench->sets[set].at[operand] == operands.at[operand])
                inputs.leading_gaps[operand] = inputs.problem.storage[operand].offset;
    return inputs;
}

static void fill_extras(const Workbench *bench, const Inputs *inputs) {
    for (Extra extra = 0; extra < EXTRA_COUNT; extra++) {
        if (!bench->extras[extra])
            continue;
        void *contents = extra_contents(inputs, bench->group_ends, extra);
        bench->machine->copy(bench->extras[extra], contents, extra_bytes(&inputs->problem, extra));
        free(contents);
    }
}

static int64_t changed_extras(const Workbench *bench, const Inputs *inputs) {
    int64_t changed = 0;
    for (Extra extra = 0; extra < EXTRA_COUNT; extra++) {
        if (!bench->extras[extra])
            continue;
        char *was = extra_contents(inputs, bench->group_ends, extra);
        char *is = machine_download(bench->machine, bench->extras[extra],
                                    extra_bytes(&inputs->problem, extra));
        changed += extra_differences(&inputs->problem, extra, was, is);
        free(was);
        free(is);
    }
    return changed;
}

Operands workbench_fill(const Workbench *bench, const Inputs *inputs, Operands operands) {
    fill_extras(bench, inputs);
    const Inputs placed = with_leading_gaps(bench, *inputs, operands);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        bench->machine->fill(&placed, operand, operands.at[operand]);
    return operands_with_scalars(&inputs->problem, operands);
}

int64_t workbench_restore_inputs(const Workbench *bench, const Inputs *inputs, Operands operands,
                                 Verdict gaps[OPERAND_COUNT]) {
    const Inputs placed = with_leading_gaps(bench, *inputs, operands);
    Changes changes[OPERAND_COUNT] = {0};
    bench->machine->find_changes(&placed, operands.at, changes);
    int64_t changed = changed_extras(bench, inputs);
    if (changed)
        fill_extras(bench, inputs);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        if (changes[operand].elements.wrong)
            bench->machine->fill(&placed, operand, operands.at[operand]);
        changed += changes[operand].elements.wrong;
        gaps[operand] = changes[operand].gaps;
    }
    return changed;
}

void workbench_fill_sets(Workbench *bench) {
    const Problem *problem = &bench->request.problem;
    const Inputs inputs = workbench_timed_inputs(bench);
    workbench_fill(bench, &inputs, bench->sets[0]);
    const int first = first_pooled(bench), pooled = bench->set_count - first;
    for (Operand operand = 0; operand < OPERAND_COUNT && first && pooled; operand++)
        bench->machine->copy(held_start(bench, bench->sets[first], operand), bench->alone[operand],
                             held_bytes(problem, operand));
    for (int filled = 1; filled < pooled; filled *= 2)
        bench->machine->copy(bench->pool + filled * bench->set_bytes, bench->pool,
                             bench->set_bytes * MIN(filled, pooled - filled));
}

double workbench_timeout(const Workbench *bench) {
    const Case *request = &bench->request;
    return request->timeout > 0 ? request->timeout : 3 + problem_flops(&request->problem) / 1e9;
}

void *workbench_download(const Workbench *bench, Operands operands, Operand operand) {
    return machine_download(bench->machine, operands.at[operand],
                            problem_bytes(&bench->request.problem, operand));
}
