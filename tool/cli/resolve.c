#include "tool/cli/resolve.h"

#include "tool/base/notice.h"
#include "tool/cli/bench.h"
#include "tool/cli/supervisor.h"
#include "tool/cli/sweep.h"
#include "tool/cli/tuned_names.h"
#include "tool/diagnose/findings.h"
#include "tool/measure/builtin.h"

#include <stdlib.h>

static RunsOn runs_on(KernelChoice choice) {
    if (choice.is_user_kernel)
        return choice.is_cpu_file ? RUNS_ON_CPU : RUNS_ON_GPU;
    const Kernel *kernel = builtin_named(choice.name);
    return kernel ? kernel->runs_on : RUNS_ON_EITHER;
}

int resolve_device(int asked) {
    static bool told;
    Reason why;
    if (asked != DEVICE_DEFAULT)
        return asked;
    if (supervisor_device(0, &why))
        return 0;
    if (!told)
        notice("no GPU, so running on the CPU: %s", why.text);
    told = true;
    return DEVICE_CPU;
}

static int choose_device(const Job *job) {
    const int asked = job->common->device;
    switch (runs_on(job->kernel)) {
    case RUNS_ON_CPU:
        return DEVICE_CPU;
    case RUNS_ON_GPU:
        return asked == DEVICE_DEFAULT ? 0 : asked;
    default:
        return resolve_device(asked);
    }
}

bool job_can_run(const Job *job, Result *result) {
    Reason why;
    const Device *device = supervisor_device(job->device, &why);
    if (!device) {
        result->machine_failed = true;
        TEXT_SET(result->detail, "GPU %d is not available: %s", job->device, why.text);
        return false;
    }
    result->device = *device;
    if (!job_is_sound(job, &why)) {
        TEXT_SET(result->detail, "%s", why.text);
        return false;
    }
    if (device->is_gpu || runs_on(job->kernel) != RUNS_ON_GPU)
        return true;
    TEXT_SET(result->detail, "it needs a GPU, and --device is cpu");
    return false;
}

// Hashing reads the source, so neighbours with the same kernel and settings share one hash.
static uint64_t source_hash(const Job *job, const List *earlier) {
    for (int i = earlier->count - 1; i >= MAX(earlier->count - 256, 0); i--) {
        const Job *other = &LIST_AT(earlier, Job, i);
        if (other->kernel.name == job->kernel.name && other->kernel.entry == job->kernel.entry &&
            other->common == job->common && other->device == job->device)
            return other->source_hash;
    }
    // Every configuration has the hash of the source without its names.
    Job untuned = *job;
    untuned.configuration.tuning = NULL;
    const Case request = job_case(&untuned);
    return bench_source_hash(&request);
}

// Tiles are rivals too.
static bool is_same_contest(const Job *left, const Job *right) {
    return left->configuration.tuning == right->configuration.tuning &&
           left->common == right->common && left->kernel.name == right->kernel.name &&
           left->kernel.entry == right->kernel.entry && left->group_sizes == right->group_sizes &&
           problem_equal(&left->problem, &right->problem);
}

static bool add_configurations(Job job, List *resolved, Reason *why) {
    const Job *last = resolved->count ? &LIST_AT(resolved, Job, resolved->count - 1) : NULL;
    const int first = resolved->count, combinations = tuning_combinations(job.configuration.tuning);
    job.contest = last && is_same_contest(last, &job) ? last->contest : first + 1;
    job.round = ROUND_HEAT;
    job.tile.rule = TILE_GIVEN;
    for (; job.configuration.number < combinations; job.configuration.number++) {
        if (!configuration_is_allowed(job.configuration, &job.problem))
            continue;
        if (resolved->count == CASE_LIMIT)
            return refuse(
                why, "--tune: there are more than %d cases, the limit; --where leaves some out",
                CASE_LIMIT);
        job.id = job_id(&job);
        LIST_ADD(resolved, Job) = job;
    }
    return resolved->count > first ||
           refuse(why, "--where: none of the %d configurations meets it at %s", combinations,
                  size_name(&job.problem).text);
}

static bool add_tiles(Job job, List *resolved, Reason *why) {
    Tile tiles[TILE_CHOICE_LIMIT] = {job.tile.tile};
    int count = 1;
    Result probe = result_blank();
    if (job.tile.rule != TILE_GIVEN && job_can_run(&job, &probe)) {
        const Case request = job_case(&job);
        count = bench_tiles(&request, &probe.device, tiles);
    }
    if (!sweep_has_room(resolved, count, why))
        return false;
    job.source_hash = strcmp(job.kernel.name, "all") ? source_hash(&job, resolved) : 0;
    for (int i = 0; i < count; i++) {
        job.tile.tile = tiles[i];
        if (job.configuration.tuning) {
            if (!add_configurations(job, resolved, why))
                return false;
            continue;
        }
        job.has_rival = job.tile.rule == TILE_BEST && i + 1 < count;
        job.id = job_id(&job);
        LIST_ADD(resolved, Job) = job;
    }
    return true;
}

// The default size is the same for every kernel, so that `-k cpu,tiled` compares like with like.
// A user's plain function is the exception: a triple loop would take minutes at a GPU's size.
static bool has_cpu_size(const Job *job) {
    if (job->kernel.is_cpu_file)
        return true;
    const bool needs_gpu = runs_on(job->kernel) == RUNS_ON_GPU;
    return (needs_gpu ? job->device : resolve_device(job->common->device)) == DEVICE_CPU;
}

static bool add_kernels(Job job, List *resolved, Reason *why) {
    job.device = choose_device(&job);
    if (!problem_has_size(&job.problem) &&
        !problem_set_default_size(&job.problem, has_cpu_size(&job), why))
        return false;
    if (job.tiled_on_gpu && job.device != DEVICE_CPU)
        job.kernel.name = "tiled";
    if (job.configuration.tuning && !tuned_names_settle(&job, why))
        return false;
    const Device *device =
        strcmp(job.kernel.name, "all") ? NULL : supervisor_device(job.device, why);
    if (!device)
        return add_tiles(job, resolved, why);
    for (int i = 0; i < builtin_count(); i++) {
        job.kernel.name = builtin_at(i)->name;
        if ((builtin_at(i)->plan || !job.common->imitated_arch) &&
            kernel_suits(builtin_at(i), device, job.problem.op) && !add_tiles(job, resolved, why))
            return false;
    }
    return true;
}

bool jobs_resolve(List *jobs, Reason *why) {
    List resolved = {0};
    bool fits = true;
    for (int i = 0; fits && i < jobs->count; i++)
        fits = add_kernels(LIST_AT(jobs, Job, i), &resolved, why);
    free(jobs->items);
    *jobs = resolved;
    return fits;
}
