#include "lib/runtime/runtime.h"

#include "lib/runtime/captures.h"
#include "lib/runtime/compilers.h"
#include "lib/runtime/memory.h"
#include "lib/runtime/plans.h"
#include "lib/runtime/step.h"

struct GemmbenchContext {
    Gpu gpu;
    CostProfile profile;
    Plans plans;
    Modules modules;
    Workspaces workspaces;
    Captures captures;
};

// One try at some work, with what it holds.
typedef struct {
    Runtime *runtime;
    const Work *work;
    KeptPlan *plan;
    int module_count;
    Module *modules[PLAN_STEP_LIMIT];
    char *workspace;
    bool launched; // C may have changed, so there can be no other try
} Attempt;

Runtime *runtime_create(int index, CacheLimits limits, Reason *why) {
    Runtime *runtime = host_allocate(sizeof *runtime, why);
    if (!runtime || !gpu_open(&runtime->gpu, index, why)) {
        free(runtime);
        return NULL;
    }
    profile_load(&runtime->gpu.device, &runtime->profile);
    plans_start(&runtime->plans, limits.plans);
    modules_start(&runtime->modules, &runtime->gpu, limits.modules);
    workspaces_start(&runtime->workspaces, &runtime->gpu, limits.stream_workspaces,
                     limits.is_guest);
    captures_start(&runtime->captures, &runtime->modules, &runtime->workspaces);
    return runtime;
}

void runtime_destroy(Runtime *runtime) {
    Visit visit;
    // At exit the driver may be gone already, and its calls then fail harmlessly.
    const bool entered = gpu_enter(&runtime->gpu, &visit, &(Reason){0});
    captures_end(&runtime->captures);
    workspaces_end(&runtime->workspaces);
    modules_end(&runtime->modules);
    plans_end(&runtime->plans);
    if (entered)
        gpu_leave(&runtime->gpu, visit);
    gpu_close(&runtime->gpu);
    free(runtime);
}

const Device *runtime_device(const Runtime *runtime) {
    return &runtime->gpu.device;
}

void runtime_set_device(Runtime *runtime, const Device *device) {
    runtime->gpu.device = *device;
    profile_load(device, &runtime->profile);
}

void runtime_set_profile(Runtime *runtime, const CostProfile *profile) {
    runtime->profile = *profile;
}

static void free_idle_workspaces(Runtime *runtime) {
    captures_trim(&runtime->captures);
    workspaces_trim(&runtime->workspaces);
}

void runtime_trim(Runtime *runtime) {
    Visit visit;
    if (!gpu_enter(&runtime->gpu, &visit, &(Reason){0}))
        return;
    free_idle_workspaces(runtime);
    modules_trim(&runtime->modules);
    workspaces_note_shortage(&runtime->workspaces, false);
    gpu_leave(&runtime->gpu, visit);
}

// The limit seldom matters, so one plan is made without it and serves every limit that it fits.
static KeptPlan *hold_plan(Runtime *runtime, const Work *work, size_t limit, Reason *why) {
    Request request = {.problem = work->problem,
                       .tile = work->tile,
                       .device = &runtime->gpu.device,
                       .profile = &runtime->profile,
                       .defines = work->defines,
                       .workspace_limit = runtime->gpu.device.memory_bytes};
    KeptPlan *plan = plan_hold(&runtime->plans, work->kernel, &request, why);
    if (!plan || plan->summary.workspace_bytes <= limit)
        return plan;
    plan_drop(&runtime->plans, plan);
    request.workspace_limit = limit;
    plan = plan_hold(&runtime->plans, work->kernel, &request, why);
    if (!plan || plan->summary.workspace_bytes <= limit)
        return plan;
    refuse(why, "out of memory: the workspace needs %zu bytes, and %zu are free",
           plan->summary.workspace_bytes, limit);
    why->cause = CAUSE_OUT_OF_MEMORY;
    plan_drop(&runtime->plans, plan);
    return NULL;
}

static bool hold_modules(Attempt *attempt, Reason *why) {
    KeptPlan *plan = attempt->plan;
    if (!plan->has_compiled) {
        compile_together(&attempt->runtime->modules, plan);
        plan->has_compiled = true;
    }
    for (int i = 0; i < plan->step_count; i++, attempt->module_count++) {
        attempt->modules[i] =
            module_hold(&attempt->runtime->modules, &plan->steps[i], plan->module_keys[i], why);
        if (!attempt->modules[i])
            return false;
    }
    return true;
}

static bool launch_steps(Attempt *attempt, Reason *why) {
    const Gpu *gpu = &attempt->runtime->gpu;
    const Work *work = attempt->work;
    const Arguments arguments = {{[BUFFER_A] = work->operands[OPERAND_A],
                                  [BUFFER_B] = work->operands[OPERAND_B],
                                  [BUFFER_C] = work->operands[OPERAND_C],
                                  [BUFFER_WORKSPACE] = attempt->workspace,
                                  [BUFFER_BIAS] = (char *)work->bias,
                                  [BUFFER_GROUP_ENDS] = (char *)work->group_ends,
                                  [BUFFER_A_SCALES] = (char *)work->scales[OPERAND_A],
                                  [BUFFER_B_SCALES] = (char *)work->scales[OPERAND_B]},
                                 &work->problem};
    for (int i = 0; i < attempt->plan->step_count; i++) {
        if (!step_launch(gpu, &attempt->plan->steps[i], attempt->modules[i]->function, &arguments,
                         work->stream, why)) {
            // The steps that are missing would have left the counters zero.
            if (attempt->launched && attempt->workspace)
                workspace_zero_counters(gpu, attempt->workspace, work->stream, &(Reason){0});
            return false;
        }
        attempt->launched = true;
    }
    return true;
}

static bool launch_in_borrowed(Attempt *attempt, size_t bytes, Reason *why) {
    Workspaces *workspaces = &attempt->runtime->workspaces;
    CUstream stream = attempt->work->stream;
    if (!workspace_borrow(workspaces, bytes, stream, &attempt->workspace, why))
        return false;
    const bool launched = launch_steps(attempt, why);
    workspace_return(workspaces, attempt->workspace, stream);
    return launched;
}

static bool launch_in_workspace(Attempt *attempt, Capture *capture, Reason *why) {
    Runtime *runtime = attempt->runtime;
    const Work *work = attempt->work;
    const Need need = {attempt->plan->summary.workspace_bytes, work->workspace_limit};
    if (!need.bytes)
        return launch_steps(attempt, why);
    if (work->workspace) {
        attempt->workspace = work->workspace;
        return workspace_zero_counters(&runtime->gpu, attempt->workspace, work->stream, why) &&
               launch_steps(attempt, why);
    }
    if (capture)
        return capture_workspace(&runtime->captures, capture, work->stream, need,
                                 &attempt->workspace, why) &&
               launch_steps(attempt, why);
    if (workspace_is_borrowed(&runtime->workspaces, need.bytes))
        return launch_in_borrowed(attempt, need.bytes, why);
    StreamWorkspace *held = stream_workspace_lock(&runtime->workspaces, work->stream, need, why);
    if (!held)
        return false;
    attempt->workspace = held->workspace.memory;
    const bool launched = launch_steps(attempt, why);
    stream_workspace_unlock(&runtime->workspaces, held);
    return launched;
}

static bool launch(Attempt *attempt, Reason *why) {
    Captures *captures = &attempt->runtime->captures;
    Capture *capture;
    if (!capture_lock(captures, attempt->work->stream, &capture, why))
        return false;
    bool kept = true;
    for (int i = 0; capture && kept && i < attempt->module_count; i++)
        kept = capture_keep_module(captures, capture, attempt->modules[i], why);
    const bool launched = kept && launch_in_workspace(attempt, capture, why);
    if (capture)
        capture_unlock(captures);
    return launched;
}

static WorkStatus try_work(Attempt *attempt, size_t limit, bool launches, PlanSummary *summary,
                           Reason *why) {
    Runtime *runtime = attempt->runtime;
    KeptPlan *plan = attempt->plan = hold_plan(runtime, attempt->work, limit, why);
    if (!plan)
        return WORK_UNSUPPORTED;
    const double limit_seconds = attempt->work->seconds_to_beat;
    if (limit_seconds > 0 && plan->summary.seconds >= limit_seconds) {
        plan_drop(&runtime->plans, plan);
        refuse(why, "no plan is quick enough");
        return WORK_UNSUPPORTED;
    }
    const bool done = hold_modules(attempt, why) && (!launches || launch(attempt, why));
    *summary = plan->summary;
    summary->launched = attempt->launched;
    if (plan->summary.fallback && attempt->workspace)
        summary->fallback_flag = attempt->workspace + plan->fallback_flag.offset;
    while (attempt->module_count)
        module_drop(&runtime->modules, attempt->modules[--attempt->module_count]);
    plan_drop(&runtime->plans, plan);
    return done ? WORK_DONE : WORK_FAILED;
}

static bool may_try_again(const Attempt *attempt, WorkStatus status, const Reason *why) {
    return status == WORK_FAILED && why->cause == CAUSE_OUT_OF_MEMORY && !attempt->launched;
}

static WorkStatus run(Runtime *runtime, const Work *work, PlanSummary *summary, Reason *why) {
    Attempt attempt = {.runtime = runtime, .work = work};
    WorkStatus status = try_work(&attempt, work->workspace_limit, true, summary, why);
    if (!may_try_again(&attempt, status, why) || work->seconds_to_beat > 0)
        return status;
    if (!workspaces_are_short(&runtime->workspaces)) {
        free_idle_workspaces(runtime);
        status = try_work(&attempt, work->workspace_limit, true, summary, why);
        if (!may_try_again(&attempt, status, why))
            return status;
        workspaces_note_shortage(&runtime->workspaces, true);
    }
    const size_t lesser_limits[] = {MIN(PLAN_COUNTER_BYTES, work->workspace_limit), 0};
    for (int i = 0; i < COUNT_OF(lesser_limits) && may_try_again(&attempt, status, why); i++) {
        Reason latest;
        status = try_work(&attempt, lesser_limits[i], true, summary, &latest);
        summary->lacked_memory = true;
        if (status == WORK_UNSUPPORTED)
            return WORK_FAILED;
        if (status == WORK_FAILED)
            *why = latest;
    }
    return status;
}

WorkStatus runtime_run(Runtime *runtime, const Work *work, PlanSummary *summary, Reason *why) {
    Visit visit;
    if (!gpu_enter(&runtime->gpu, &visit, why))
        return WORK_FAILED;
    const WorkStatus status = run(runtime, work, summary, why);
    gpu_leave(&runtime->gpu, visit);
    return status;
}

WorkStatus runtime_prepare(Runtime *runtime, const Work *work, PlanSummary *summary, Reason *why) {
    Visit visit;
    if (!gpu_enter(&runtime->gpu, &visit, why))
        return WORK_FAILED;
    const WorkStatus status = try_work(&(Attempt){.runtime = runtime, .work = work},
                                       work->workspace_limit, false, summary, why);
    gpu_leave(&runtime->gpu, visit);
    return status;
}

int runtime_steps(Runtime *runtime, const Work *work, Step steps[PLAN_STEP_LIMIT]) {
    KeptPlan *plan = hold_plan(runtime, work, work->workspace_limit, &(Reason){0});
    if (!plan)
        return 0;
    const int count = plan->step_count;
    memcpy(steps, plan->steps, count * sizeof *steps);
    plan_drop(&runtime->plans, plan);
    return count;
}

void runtime_compile(Runtime *runtime, const Step *step) {
    module_compile(&runtime->modules, step);
}

uint64_t runtime_step_key(const Step *step) {
    return module_key(step);
}
