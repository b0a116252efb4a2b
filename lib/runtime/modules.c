#include "lib/runtime/modules.h"

#include "lib/base/hash.h"
#include "lib/runtime/function.h"

#include <stdlib.h>

// Unloading waits for the work that the GPU has been given, so no launch loses its code.
static void release(void *owner, void *entry) {
    Module *module = entry;
    if (module->module)
        ((Modules *)owner)->gpu->driver.cuModuleUnload(module->module);
    free(module->cubin.bytes);
}

void modules_start(Modules *modules, const Gpu *gpu, int limit) {
    static const LruKind kind = {.entry_bytes = sizeof(Module), .release = release};
    modules->gpu = gpu;
    modules->unit = unit_of_kernels();
    modules->limit = limit;
    lru_start(&modules->table, &kind, modules);
}

void modules_end(Modules *modules) {
    lru_end(&modules->table);
}

void modules_trim(Modules *modules) {
    lru_trim(&modules->table, modules->limit);
}

uint64_t module_key(const Step *step) {
    return hash_text(hash_text(HASH_START, step->entry), step->source.macros);
}

static bool compile(const Modules *modules, Module *module, const Step *step, Reason *why) {
    return module->function || module->cubin.bytes ||
           unit_cubin(&modules->unit, &step->source, target_of(&modules->gpu->device),
                      &module->cubin, why);
}

void module_compile(Modules *modules, const Step *step) {
    Reason why;
    Module *module = lru_hold(&modules->table, module_key(step), NULL, &why);
    if (!module)
        return;
    pthread_mutex_lock(&module->entry.lock);
    compile(modules, module, step, &why);
    pthread_mutex_unlock(&module->entry.lock);
    module_drop(modules, module);
}

// Plans that share a kernel may differ in its shared memory, so it is allowed all there is.
static bool load(const Gpu *gpu, Module *module, const char *entry, Reason *why) {
    const Driver *driver = &gpu->driver;
    CUfunction function;
    int static_bytes = 0;
    if ((!module->module &&
         !driver_check(driver, driver->cuModuleLoadData(&module->module, module->cubin.bytes),
                       why)) ||
        !driver_check(driver, driver->cuModuleGetFunction(&function, module->module, entry), why))
        return false;
    driver->cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    driver->cuFuncGetAttribute(&module->thread_limit, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                               function);
    if (!function_allow_shared(driver, function, gpu->device.shared_bytes_per_block - static_bytes,
                               why))
        return false;
    free(module->cubin.bytes);
    module->cubin = (Blob){0};
    module->function = function;
    return true;
}

static bool make_ready(Modules *modules, Module *module, const Step *step, Reason *why) {
    pthread_mutex_lock(&module->entry.lock);
    const bool ready = module->function || (compile(modules, module, step, why) &&
                                            load(modules->gpu, module, step->entry, why));
    pthread_mutex_unlock(&module->entry.lock);
    modules_trim(modules);
    return ready;
}

static bool fits(const Module *module, const Step *step, Reason *why) {
    const unsigned threads = step->block.x * step->block.y * step->block.z;
    return threads <= (unsigned)module->thread_limit ||
           refuse(why, "the tile needs %u threads; its registers allow %d", threads,
                  module->thread_limit);
}

Module *module_hold(Modules *modules, const Step *step, uint64_t key, Reason *why) {
    Module *module = lru_hold(&modules->table, key, NULL, why);
    if (!module ||
        ((module->function || make_ready(modules, module, step, why)) && fits(module, step, why)))
        return module;
    module_drop(modules, module);
    return NULL;
}

void module_hold_again(Modules *modules, Module *module) {
    lru_hold(&modules->table, module->entry.hash, NULL, &(Reason){0});
}

void module_drop(Modules *modules, Module *module) {
    lru_drop(&modules->table, module);
}
