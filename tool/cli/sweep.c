#include "tool/cli/sweep.h"

#include "lib/base/kinds.h"
#include "lib/base/scalars.h"
#include "tool/base/watch.h"
#include "tool/check/input_files.h"
#include "tool/measure/workbench.h"

#include <inttypes.h>
#include <stdlib.h>

static void set_sides(Problem *problem, Size size) {
    problem->m = (int64_t)size.sides[0];
    problem->n = (int64_t)size.sides[size.count > 1 ? 1 : 0];
    problem->k = problem->op == OP_ADD ? 1 : (int64_t)size.sides[size.count > 1 ? 2 : 0];
}

bool problem_has_size(const Problem *problem) {
    return problem->m && problem->n && problem->k;
}

bool problem_set_default_size(Problem *problem, bool on_cpu, Reason *why) {
    const int side = on_cpu ? 512 : 4096;
    problem->m = problem->m ? problem->m : side;
    problem->n = problem->n ? problem->n : side;
    problem->k = problem->k ? problem->k : side;
    if (workbench_takes(problem, why))
        return true;
    TEXT_APPEND(why->text, ", at the default --size of %d", side);
    return false;
}

static bool check_size(Op op, Size size, Reason *why) {
    if (op == OP_GEMM && size.count == 2)
        return refuse(why, "--size: a product takes N or MxNxK; MxN is for --op add");
    if (op == OP_ADD && size.count == 3)
        return refuse(why, "--size: --op add takes N or MxN, and has no K");
    return true;
}

static bool choose_out(Problem *problem, Type asked, Reason *why) {
    const TypeInfo *type = type_info(problem->type);
    if (problem->op == OP_ADD && asked != TYPE_COUNT)
        return refuse(why, "--out: --op add takes none");
    // tf32 is stored as f32.
    const bool is_usual = asked == TYPE_COUNT || (type->out == TYPE_TF32 && asked == TYPE_F32);
    problem->out = is_usual ? type->out : asked;
    if (problem->out == type->out || problem->out == type->other_out)
        return true;
    refuse(why, "--out: %s cannot give %s; it takes %s", type->name, type_name(asked),
           type_name(type->out));
    if (type->other_out != type->out)
        TEXT_APPEND(why->text, " or %s", type_name(type->other_out));
    return false;
}

// Only f16 has a choice. TYPE_COUNT leaves the problem as it is.
static bool choose_sum(Problem *problem, Type asked, Reason *why) {
    const Type usual = type_info(problem->type)->sum;
    if (asked == TYPE_COUNT)
        return true;
    problem->narrow_sums = asked == TYPE_F16;
    return problem->narrow_sums || asked == usual ||
           refuse(why, "--sum: %s is summed in %s, not %s", type_name(problem->type),
                  type_name(usual), type_name(asked));
}

// Listed groups give M.
static bool fit_groups(Job *job, Reason *why) {
    Problem *problem = &job->problem;
    const int64_t rows = groups_rows((Groups){problem->groups, job->group_sizes});
    problem->m = problem->m ? problem->m : rows;
    return !rows || problem->m == rows ||
           refuse(why, "--groups: they have %" PRId64 " rows in all, but M is %" PRId64, rows,
                  problem->m);
}

static bool check_scalars(const Problem *problem, Reason *why) {
    Reason cause;
    return scalars_check(problem, &cause) || refuse(why, "--%s", cause.text);
}

static bool check_epilogue(const Problem *problem, Reason *why) {
    return !problem->epilogue || (problem->op == OP_GEMM && !type_is_integer(problem->type)) ||
           refuse(why, "--epilogue: %s takes none",
                  problem->op == OP_ADD ? "--op add" : type_name(problem->type));
}

// Scales, and sums in f16, each suit one type only.
static Type implied_type(const Settings *settings) {
    const List *scalings = &settings->axes[AXIS_SCALING], *sums = &settings->axes[AXIS_SUM];
    for (int i = 0; i < scalings->count; i++)
        if (LIST_AT(scalings, Scaling, i))
            return TYPE_E4M3;
    for (int i = 0; i < sums->count; i++)
        if (LIST_AT(sums, Type, i) == TYPE_F16)
            return TYPE_F16;
    return TYPE_F32;
}

static Stated stated_by(const Settings *settings) {
    Stated stated = settings->common.stated;
    stated.type = settings->axes[AXIS_TYPE].count || settings->out != TYPE_COUNT ||
                  implied_type(settings) != TYPE_F32;
    stated.size = settings->axes[AXIS_SIZE].count;
    stated.layout = settings->axes[AXIS_LAYOUT].count;
    stated.batch = settings->axes[AXIS_BATCH].count;
    return stated;
}

static bool take_input_files(Job *job, const Settings *settings, Reason *why) {
    Case request = *job->common;
    request.problem = job->problem;
    request.stated = stated_by(settings);
    request.stated.type = settings->axes[AXIS_TYPE].count; // --out says nothing of the files
    const bool taken = input_files_settle(&request, why);
    job->problem = request.problem;
    return taken;
}

static bool complete_problem(Job *job, const Settings *settings, Size size, Type sum, Reason *why) {
    Problem *problem = &job->problem;
    set_sides(problem, size);
    if (!check_size(problem->op, size, why) ||
        (job->common->input_hash && !take_input_files(job, settings, why)))
        return false;
    if (problem->op == OP_ADD && problem->type == TYPE_E4M3)
        return refuse(why, "--dtype: --op add takes every type but e4m3");
    return choose_out(problem, settings->out, why) && check_epilogue(problem, why) &&
           check_scalars(problem, why) && choose_sum(problem, sum, why) &&
           kinds_check(problem, why) && fit_groups(job, why) &&
           (!problem_has_size(problem) || workbench_takes(problem, why));
}

static bool names_only_cpu(const List *kernels) {
    for (int i = 0; i < kernels->count; i++)
        if (!LIST_AT(kernels, KernelChoice, i).is_cpu_file &&
            strcmp(LIST_AT(kernels, KernelChoice, i).name, "cpu") != 0)
            return false;
    return kernels->count > 0;
}

// Lines of cases mostly differ in their lists alone, and then share one Case.
static const Case *keep_common(Sweep *sweep, const Case *common) {
    List *commons = &sweep->commons;
    // Unequal padding costs only a spare copy.
    if (!commons->count || memcmp((const char *)LIST_AT(commons, Case *, commons->count - 1),
                                  (const char *)common, sizeof *common) != 0)
        LIST_ADD(commons, Case *) = memcpy(allocate(sizeof *common), common, sizeof *common);
    return LIST_AT(commons, Case *, commons->count - 1);
}

// An imitation gives no speed, and is only of our own GPU kernels.
static bool check_imitation(const Job *job, Reason *why) {
    const char *rival = job->kernel.is_user_kernel            ? "your own file"
                        : !strcmp(job->kernel.name, "cublas") ? "-k cublas"
                        : !strcmp(job->kernel.name, "cpu")    ? "-k cpu"
                        : job->common->device == DEVICE_CPU   ? "--device cpu"
                        : job->tile.rule == TILE_BEST         ? "--tile best"
                        : job->configuration.tuning           ? "--tune"
                        : job->common->explain                ? "--explain"
                                                              : NULL;
    return !job->common->imitated_arch || !rival ||
           refuse(why, "--as: it cannot go with %s", rival);
}

// Combination `index` of the lists, the last axis varying fastest.
static bool make_job(Job *job, const Settings *settings, int index, Reason *why) {
    const List *axes = settings->axes;
    int at[AXIS_COUNT];
    for (int axis = AXIS_COUNT - 1; axis >= 0; axis--) {
        const int length = MAX(axes[axis].count, 1);
        at[axis] = index % length;
        index /= length;
    }
#define PICK(axis, Item, ...)                                                                      \
    (axes[axis].count ? LIST_AT(&axes[axis], Item, at[axis]) : __VA_ARGS__)
    const Type sum = PICK(AXIS_SUM, Type, TYPE_COUNT);
    const Size size = PICK(AXIS_SIZE, Size, (Size){0});
    Problem *problem = &job->problem;
    *problem = settings->common.problem;
    problem->type = PICK(AXIS_TYPE, Type, implied_type(settings));
    problem->batch = (int64_t)PICK(AXIS_BATCH, uint64_t, 1);
    problem->scaling = PICK(AXIS_SCALING, Scaling, problem->scaling);
    layout_apply(PICK(AXIS_LAYOUT, int, 0), problem);
    const Groups groups = PICK(AXIS_GROUPS, Groups, (Groups){.count = problem->groups});
    problem->groups = groups.count;
    job->group_sizes = groups.sizes;
    job->kernel = PICK(AXIS_KERNEL, KernelChoice, (KernelChoice){.name = "auto", .entry = ""});
    job->tile = PICK(AXIS_TILE, TileChoice, (TileChoice){0});
#undef PICK
    const bool has_tile = job->tile.tile.m || settings->tuning.formulas[FORMULA_TILE];
    job->tiled_on_gpu = !axes[AXIS_KERNEL].count && has_tile && problem->op == OP_GEMM;
    if (!check_imitation(job, why) || !complete_problem(job, settings, size, sum, why))
        return false;
    return problem_has_size(problem) || !names_only_cpu(&axes[AXIS_KERNEL]) ||
           problem_set_default_size(problem, true, why);
}

bool sweep_has_room(const List *jobs, double extra, Reason *why) {
    return jobs->count + extra <= CASE_LIMIT ||
           refuse(why,
                  "the sweep has %.0f cases or more, and the limit is %d: shorten --size or "
                  "another list",
                  jobs->count + extra, CASE_LIMIT);
}

static bool check_tuning(const Settings *settings, Reason *why) {
    const Case *common = &settings->common;
    const char *rival = common->print ? "--print" : common->explain ? "--explain" : NULL;
    if (settings->tuning.count && rival)
        return refuse(
            why, "--tune: it cannot go with %s; add that to the command that repeats the winner",
            rival);
    if (settings->tuning.count && common->argument_count)
        return refuse(why, "--tune: it does not run main(), so nothing may follow --");
    return tuning_check(&settings->tuning, why);
}

bool sweep_add(Sweep *sweep, const Settings *settings, Reason *why) {
    double count = 1;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        count *= MAX(settings->axes[axis].count, 1);
    if (!check_tuning(settings, why) || !sweep_has_room(&sweep->jobs, count, why))
        return false;
    if (!*sweep->advice.text)
        sweep->advice = settings->size_advice;
    Case asked = settings->common;
    asked.stated = stated_by(settings);
    if (asked.input_hash) // the files state these
        asked.stated.size = asked.stated.type = asked.stated.layout = asked.stated.batch = true;
    // A user's file is not free to settle what these depend on.
    const List *axes = settings->axes;
    asked.stated.size |= axes[AXIS_GROUPS].count || axes[AXIS_SCALING].count;
    // Configurations compete on one problem.
    const Tuning *tuning =
        settings->tuning.count ? lasting_copy(&settings->tuning, sizeof *tuning) : NULL;
    asked.stated.size |= tuning != NULL;
    asked.problem = (Problem){0}; // each job has its own
    const Case *common = keep_common(sweep, &asked);
    for (int i = 0; i < (int)count; i++) {
        Job *job = &LIST_ADD(&sweep->jobs, Job);
        job->common = common;
        job->configuration.tuning = tuning;
        if (!make_job(job, settings, i, why))
            return false;
    }
    return true;
}

bool sweep_has_user_kernel(const Sweep *sweep) {
    for (int i = 0; i < sweep->jobs.count; i++)
        if (LIST_AT(&sweep->jobs, Job, i).kernel.is_user_kernel)
            return true;
    return false;
}

bool sweep_check_launch(const Sweep *sweep, Reason *why) {
    const char *unused = NULL;
    for (int i = 0; i < sweep->jobs.count; i++) {
        const Job *job = &LIST_AT(&sweep->jobs, Job, i);
        const UserLaunch *launch = &job->common->launch;
        const Tuning *tuning = job->configuration.tuning;
        unused = *launch->args                                                        ? "--args"
                 : launch->block.x || (tuning && tuning->formulas[FORMULA_BLOCK])     ? "--block"
                 : launch->grid_rule                                                  ? "--grid"
                 : launch->shared_bytes || (tuning && tuning->formulas[FORMULA_SMEM]) ? "--smem"
                 : *job->common->includes                                             ? "--include"
                 : job->common->argument_count ? "what follows --"
                                               : unused;
    }
    return !unused || sweep_has_user_kernel(sweep) ||
           refuse(why, "%s: it needs -k FILE.cu; a built-in kernel takes --tile and -D", unused);
}

// With no size given, each of the user's files has a problem of its own.
static bool share_problem(const Job *left, const Job *right) {
    const bool is_open =
        left->kernel.is_user_kernel && right->kernel.is_user_kernel && !left->common->stated.size;
    return problem_equal(&left->problem, &right->problem) &&
           left->group_sizes == right->group_sizes &&
           (!is_open || left->kernel.name == right->kernel.name);
}

void sweep_keep_shard(Sweep *sweep, uint64_t index, uint64_t count) {
    Job *jobs = sweep->jobs.items;
    Job previous = {0};
    uint64_t problem = 0;
    int kept = 0;
    for (int i = 0; i < sweep->jobs.count; i++) {
        problem += i > 0 && !share_problem(&jobs[i], &previous);
        previous = jobs[i];
        if (problem % count == index)
            jobs[kept++] = jobs[i];
    }
    sweep->jobs.count = kept;
}

void sweep_free(Sweep *sweep) {
    for (int i = 0; i < sweep->commons.count; i++)
        free(LIST_AT(&sweep->commons, Case *, i));
    free(sweep->commons.items);
    free(sweep->jobs.items);
}
