#include "lib/api/door.h"

static bool admit(const Runtime *runtime, const GemmbenchCall *call, Forced forced, bool launched,
                  Work *work, Reason *why) {
    if (!runtime || !call) {
        refuse(why, "%s is NULL", runtime ? "call" : "context");
        return false;
    }
    if (!call_to_work(call, runtime_device(runtime), launched, work, why))
        return false;
    if (work->kernel && forced.kernel)
        work->kernel = forced.kernel;
    work->defines = forced.defines;
    return true;
}

static int pass(Runtime *runtime, const GemmbenchCall *call, Forced forced, bool launched,
                PlanSummary *summary, Reason *why) {
    Work work;
    *summary = (PlanSummary){.kernel = "none"};
    if (!admit(runtime, call, forced, launched, &work, why))
        return GEMMBENCH_INVALID;
    if (!work.kernel)
        return GEMMBENCH_OK;
    const WorkStatus status =
        (launched ? runtime_run : runtime_prepare)(runtime, &work, summary, why);
    summary->tile = tile_exchanged(summary->tile, call->column_major);
    return status == WORK_DONE                 ? GEMMBENCH_OK
           : why->cause == CAUSE_OUT_OF_MEMORY ? GEMMBENCH_OUT_OF_MEMORY
           : status == WORK_UNSUPPORTED        ? GEMMBENCH_UNSUPPORTED
                                               : GEMMBENCH_FAILED;
}

int door_run(Runtime *runtime, const GemmbenchCall *call, Forced forced, PlanSummary *summary,
             Reason *why) {
    return pass(runtime, call, forced, true, summary, why);
}

int door_prepare(Runtime *runtime, const GemmbenchCall *call, Forced forced, PlanSummary *summary,
                 Reason *why) {
    return pass(runtime, call, forced, false, summary, why);
}

int door_steps(Runtime *runtime, const GemmbenchCall *call, Forced forced,
               Step steps[PLAN_STEP_LIMIT]) {
    Work work;
    return admit(runtime, call, forced, false, &work, &(Reason){0}) && work.kernel
               ? runtime_steps(runtime, &work, steps)
               : 0;
}
