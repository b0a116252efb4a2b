#include "lib/runtime/plans.h"

#include "lib/base/hash.h"
#include "lib/runtime/memory.h"
#include "lib/runtime/modules.h"

static bool keys_equal(const void *left_key, const void *right_key) {
    const PlanKey *left = left_key, *right = right_key;
    return problem_equal(&left->problem, &right->problem) && left->tile.m == right->tile.m &&
           left->tile.n == right->tile.n && left->tile.k == right->tile.k &&
           left->kernel == right->kernel && left->defines == right->defines &&
           left->workspace_limit == right->workspace_limit;
}

// By whole words, since every call pays for it.
static uint64_t hash_key(const PlanKey *key) {
    const Problem *problem = &key->problem;
    const Storage *storage = problem->storage;
    const uint64_t words[] = {problem->m,        problem->n,          problem->k,    problem->batch,
                              problem->type,     storage[0].ld,       storage[1].ld, storage[2].ld,
                              storage[0].stride, storage[1].stride,   key->tile.m,   key->tile.n,
                              key->defines,      key->workspace_limit};
    uint64_t hash = HASH_START;
    for (int i = 0; i < COUNT_OF(words); i++)
        hash = (hash ^ words[i]) * 0x100000001B3;
    return hash;
}

static void release(void *owner, void *entry) {
    (void)owner;
    free(((KeptPlan *)entry)->steps);
}

void plans_start(Plans *plans, int limit) {
    _Static_assert(offsetof(KeptPlan, key) == sizeof(LruEntry), "the key follows the entry");
    static const LruKind kind = {sizeof(KeptPlan), sizeof(PlanKey), keys_equal, release};
    plans->limit = limit;
    lru_start(&plans->table, &kind, NULL);
}

void plans_end(Plans *plans) {
    lru_end(&plans->table);
}

static bool make(KeptPlan *kept, Request request, Reason *why) {
    uint64_t settings_read = 0;
    request.problem = kept->key.problem;
    request.settings_read = &settings_read;
    Plan plan;
    if (!kernel_plan(kept->key.kernel, &request, &plan, why))
        return false;
    const size_t bytes = plan.step_count * sizeof(Step);
    Step *steps = aligned_alloc(_Alignof(Step), bytes);
    if (!steps)
        return refuse_for_memory(why, "host", bytes);
    kept->summary = (PlanSummary){.kernel = plan.kernel,
                                  .tile = plan.tile,
                                  .seconds = plan.seconds,
                                  .workspace_bytes = plan.workspace_bytes,
                                  .products = plan.products,
                                  .product_type = plan.product_type,
                                  .fallback = plan.fallback,
                                  .settings_read = settings_read};
    kept->fallback_flag = plan.fallback_flag;
    kept->step_count = plan.step_count;
    for (int i = 0; i < plan.step_count; i++)
        kept->module_keys[i] = module_key(&plan.steps[i]);
    kept->steps = memcpy(steps, plan.steps, bytes);
    return true;
}

KeptPlan *plan_hold(Plans *plans, const Kernel *kernel, const Request *request, Reason *why) {
    PlanKey key = {request->problem, request->tile, kernel,
                   request->defines && *request->defines ? hash_text(HASH_START, request->defines)
                                                         : 0,
                   request->workspace_limit};
    key.problem.alpha = 1;
    key.problem.alpha_imag = 0;
    key.problem.beta_imag = key.problem.beta_imag != 0;
    if ((key.problem.beta != 0 && key.problem.beta != 1) || key.problem.beta_imag != 0)
        key.problem.beta = 2;
    KeptPlan *plan = lru_hold(&plans->table, hash_key(&key), &key, why);
    if (!plan || plan->steps)
        return plan;
    pthread_mutex_lock(&plan->entry.lock);
    const bool made = plan->steps || make(plan, *request, why);
    pthread_mutex_unlock(&plan->entry.lock);
    if (!made)
        plan_drop(plans, plan);
    lru_trim(&plans->table, plans->limit);
    return made ? plan : NULL;
}

void plan_drop(Plans *plans, KeptPlan *plan) {
    lru_drop(&plans->table, plan);
}
