#include "lib/runtime/compilers.h"

#include <signal.h>

typedef struct {
    Modules *modules;
    const Step *step;
    pthread_t thread;
} Compiler;

static void *compile(void *argument) {
    const Compiler *compiler = argument;
    module_compile(compiler->modules, compiler->step);
    return NULL;
}

static bool is_loaded(Modules *modules, uint64_t key) {
    Module *module = lru_hold(&modules->table, key, NULL, &(Reason){0});
    const bool loaded = module && module->function;
    if (module)
        module_drop(modules, module);
    return loaded;
}

// The thread takes none of the program's signals.
static bool start(Compiler *compiler) {
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    const bool started = !pthread_create(&compiler->thread, NULL, compile, compiler);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return started;
}

void compile_together(Modules *modules, const KeptPlan *plan) {
    Compiler compilers[PLAN_STEP_LIMIT];
    int count = 0, started = 0;
    for (int i = 0; i < plan->step_count; i++)
        if (!is_loaded(modules, plan->module_keys[i]))
            compilers[count++] = (Compiler){.modules = modules, .step = &plan->steps[i]};
    while (count > 1 && started < count && start(&compilers[started]))
        started++;
    while (started)
        pthread_join(compilers[--started].thread, NULL);
}
