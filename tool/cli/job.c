#include "tool/cli/job.h"

#include "lib/base/hash.h"

Case job_case(const Job *job) {
    Case request = *job->common;
    request.problem = job->problem;
    request.tile = job->tile.tile;
    request.device = job->device;
    request.is_user_kernel = job->kernel.is_user_kernel;
    const bool is_cpu_auto = job->device == DEVICE_CPU && !strcmp(job->kernel.name, "auto");
    TEXT_SET(request.kernel, "%s", is_cpu_auto ? "cpu" : job->kernel.name);
    TEXT_SET(request.entry, "%s", job->kernel.entry);
    return request;
}

Row job_row(const Job *job) {
    Row row = {.request = job_case(job),
               .result = result_blank(),
               .source_hash = job->source_hash,
               .case_id = job->id};
    TEXT_SET(row.kernel, "%s%s%s", job->kernel.name, *job->kernel.entry ? ":" : "",
             job->kernel.entry);
    return row;
}

// Leaves out which GPU it was, since a resumed run may be handed another.
uint64_t job_id(const Job *job) {
    const Case *common = job->common;
    const Problem *problem = &job->problem;
    const UserLaunch *launch = &common->launch;
    const Tile tile = job->tile.rule == TILE_BEST ? (Tile){-1, -1, -1} : job->tile.tile;
    const uint64_t wholes[] = {problem->op,
                               problem->m,
                               problem->n,
                               problem->k,
                               problem->batch,
                               tile.m,
                               tile.n,
                               tile.k,
                               job->device == DEVICE_CPU,
                               common->seed,
                               common->verify,
                               common->cache,
                               launch->block.x,
                               launch->block.y,
                               launch->block.z,
                               launch->grid.x,
                               launch->grid.y,
                               launch->grid.z,
                               launch->grid_rule,
                               job->source_hash,
                               launch->shared_bytes};
    const double reals[] = {problem->alpha, problem->beta, common->seconds, common->timeout,
                            common->peak_gflops};
    const bool is_type_open = job->kernel.is_user_kernel && !common->stated.type;
    const char *const texts[] = {job->kernel.name,
                                 job->kernel.entry,
                                 is_type_open ? "" : type_name(problem->type),
                                 type_name(problem->out),
                                 problem_layout(problem),
                                 pattern_name(common->init),
                                 launch->args,
                                 common->defines,
                                 common->tag};
    uint64_t hash = hash_bytes(hash_bytes(HASH_START, wholes, sizeof wholes), reals, sizeof reals);
    for (int i = 0; i < (int)COUNT_OF(texts); i++)
        hash = hash_text(hash, texts[i]);
    return hash;
}
