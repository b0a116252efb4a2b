#include "tool/cli/job.h"

#include "lib/base/hash.h"

static Case untuned_case(const Job *job) {
    Case request = *job->common;
    request.problem = job->problem;
    if (job->group_sizes)
        memcpy(request.group_sizes, job->group_sizes, job->problem.groups * sizeof(int32_t));
    request.tile = job->tile.tile;
    request.device = job->device;
    request.is_user_kernel = job->kernel.is_user_kernel;
    const bool is_cpu_auto = job->device == DEVICE_CPU && !strcmp(job->kernel.name, "auto");
    TEXT_SET(request.kernel, "%s", is_cpu_auto ? "cpu" : job->kernel.name);
    TEXT_SET(request.entry, "%s", job->kernel.entry);
    return request;
}

Case job_case(const Job *job) {
    Case request = untuned_case(job);
    if (job->configuration.tuning)
        configuration_apply(job->configuration, &request, &(Reason){0});
    request.round = job->round;
    request.seconds = job->round == ROUND_HEAT ? 0 : request.seconds;
    request.hopeless_seconds = job->hopeless_seconds;
    request.timeout = job->patience > 0 ? job->patience : request.timeout;
    return request;
}

bool job_is_sound(const Job *job, Reason *why) {
    Case request = untuned_case(job);
    return !job->configuration.tuning || configuration_apply(job->configuration, &request, why);
}

Row job_row(const Job *job) {
    Row row = {.request = job_case(job),
               .result = result_blank(),
               .source_hash = job->source_hash,
               .case_id = job->id,
               .calls = job->calls};
    TEXT_SET(row.kernel, "%s%s%s", job->kernel.name, *job->kernel.entry ? ":" : "",
             job->kernel.entry);
    if (job->configuration.tuning) {
        configuration_describe(job->configuration, row.tune, sizeof row.tune);
        TEXT_SET(row.where, "%s", job->configuration.tuning->where);
    }
    return row;
}

// A setting at its default leaves the hash alone, so a new option changes no earlier file's ids.
static uint64_t hash_if_set(uint64_t hash, const char *name, uint64_t value) {
    return value ? hash_bytes(hash_text(hash, name), &value, sizeof value) : hash;
}

static uint64_t hash_storage(uint64_t hash, const Problem *problem) {
    for (uint64_t operand = 0; operand < OPERAND_COUNT; operand++) {
        const Storage storage = problem->storage[operand];
        const uint64_t fields[] = {operand, storage.ld, storage.stride, storage.shared,
                                   storage.offset};
        if (storage.ld || storage.stride || storage.shared || storage.offset)
            hash = hash_bytes(hash, fields, sizeof fields);
    }
    return hash_if_set(hash, "order", problem->column_major);
}

static uint64_t hash_kinds(uint64_t hash, const Job *job) {
    const Problem *problem = &job->problem;
    const double imaginary[] = {problem->alpha_imag, problem->beta_imag};
    if (problem->alpha_imag != 0 || problem->beta_imag != 0)
        hash = hash_bytes(hash, imaginary, sizeof imaginary);
    if (job->group_sizes)
        hash = hash_bytes(hash, job->group_sizes, problem->groups * sizeof(int32_t));
    hash = hash_if_set(hash, "groups", problem->groups);
    hash = hash_if_set(hash, "scales", problem->scaling);
    return hash_if_set(hash, "narrow sums", problem->narrow_sums);
}

// Neither the other values nor --where count, so that a search can be widened and resumed.
static uint64_t hash_configuration(uint64_t hash, Configuration configuration) {
    const Tuning *tuning = configuration.tuning;
    for (int i = 0; tuning && i < tuning->count; i++)
        hash = hash_text(hash_text(hash, tuning->parameters[i].name),
                         configuration_value(configuration, i));
    for (Formula formula = 0; tuning && formula < FORMULA_COUNT; formula++)
        hash = hash_text(hash, tuning->formulas[formula] ? tuning->formulas[formula] : "");
    return hash;
}

// A user's file may settle whatever is not stated, so stating a default asks for something else.
static uint64_t hash_user_settings(uint64_t hash, const Case *common, const Problem *problem) {
    const Stated stated = common->stated;
    const bool is_nn = !problem->a_transposed && !problem->b_transposed;
    hash = hash_if_set(hash, "open size", !stated.size);
    hash = hash_if_set(hash, "nn", stated.layout && is_nn);
    hash = hash_if_set(hash, "single", stated.batch && problem->batch == 1);
    hash = hash_if_set(hash, "gemm", stated.op && problem->op == OP_GEMM);
    hash = hash_if_set(hash, "alpha 1", stated.alpha && problem->alpha == 1);
    hash = hash_if_set(hash, "beta 0", stated.beta && problem->beta == 0);
    hash = hash_if_set(hash, "row", stated.order && !problem->column_major);
    hash = hash_if_set(hash, "no epilogue", stated.epilogue && !problem->epilogue);
    if (*common->includes)
        hash = hash_text(hash, common->includes);
    hash = hash_if_set(hash, "arguments", common->argument_count);
    const char *word = common->arguments;
    for (int i = 0; i < common->argument_count; i++, word += strlen(word) + 1)
        hash = hash_text(hash, word);
    return hash;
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
    hash = hash_if_set(hash_storage(hash, problem), "power", common->power);
    hash = hash_if_set(hash_kinds(hash, job), "epilogue", problem->epilogue);
    hash = hash_if_set(hash, "as", common->imitated_arch);
    hash = hash_if_set(hash, "input", common->input_hash);
    hash = hash_if_set(hash_configuration(hash, job->configuration), "calls", job->calls);
    if (job->left_out)
        hash = hash_text(hash, job->left_out);
    return job->kernel.is_user_kernel ? hash_user_settings(hash, common, problem) : hash;
}
