#include "include/gemmbench.h"

#include "lib/api/door.h"

static int report(int code, const Reason *why, GemmbenchError *error) {
    if (code != GEMMBENCH_OK && error)
        TEXT_SET(error->text, "%s", why->text);
    return code;
}

int gemmbench_create(int device, GemmbenchContext **context, GemmbenchError *error) {
    Reason why;
    if (!context)
        return report(GEMMBENCH_INVALID, &(Reason){.text = "context is NULL"}, error);
    *context = runtime_create(device, USUAL_CACHE_LIMITS, &why);
    return report(*context                           ? GEMMBENCH_OK
                  : why.cause == CAUSE_OUT_OF_MEMORY ? GEMMBENCH_OUT_OF_MEMORY
                                                     : GEMMBENCH_NO_GPU,
                  &why, error);
}

int gemmbench_run(GemmbenchContext *context, const GemmbenchCall *call, GemmbenchError *error) {
    PlanSummary summary;
    Reason why;
    return report(door_run(context, call, (Forced){0}, &summary, &why), &why, error);
}

int gemmbench_prepare(GemmbenchContext *context, const GemmbenchCall *call, GemmbenchPlan *plan,
                      GemmbenchError *error) {
    PlanSummary summary;
    Reason why;
    const int code = door_prepare(context, call, (Forced){0}, &summary, &why);
    if (code == GEMMBENCH_OK && plan)
        *plan = (GemmbenchPlan){summary.kernel, summary.seconds, summary.workspace_bytes};
    return report(code, &why, error);
}

void gemmbench_trim(GemmbenchContext *context) {
    if (context)
        runtime_trim(context);
}

void gemmbench_destroy(GemmbenchContext *context) {
    if (context)
        runtime_destroy(context);
}
