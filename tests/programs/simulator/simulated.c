// Stands in for the GPU and the compiler, in a gemmbench that judges one program on the CPU.
// simulate.py has put that program's executable, shared object and PTX in $SIMULATED.
#include "tests/programs/simulator/fake_cuda.h"
#include "tool/base/watch.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/program/module.h"
#include "tool/user/compile.h"
#include "tool/user/context.h"
#include "tool/user/ptx.h"

#include <dlfcn.h>
#include <stdlib.h>

static const char *product(const char *name) {
    static char path[PATH_MAX];
    TEXT_SET(path, "%s/%s", getenv("SIMULATED"), name);
    return path;
}

static Machine machine;

// Any later use of it crashes.
static void vacate(void) {
    fputs("the simulated GPU is vacated\n", stderr);
    machine = (Machine){.device = machine.device};
}

const Machine *__wrap_gpu_machine(int index, Reason *why) {
    if (machine_is_vacated())
        abort();
    machine = *cpu_machine();
    machine.is_exclusive = getenv("SIMULATED_EXCLUSIVE");
    machine.vacate = vacate;
    machine.device.shared_bytes_per_block = 227 << 10;
    machine.device.cache_bytes = 1 << 16;
    return &machine;
}

bool __wrap_bench_describe(int index, Device *device, Reason *why) {
    *device = cpu_machine()->device;
    device->is_gpu = index != DEVICE_CPU;
    return true;
}

bool __wrap_user_compile(const Case *request, int arch, bool allows_main, Compiled *compiled,
                         Reason *why) {
    char *ptx = read_file(product("ptx")).bytes;
    *compiled = (Compiled){.form = FORM_PROGRAM, .executable = read_file(product("executable"))};
    compiled->kernel_count = ptx_kernels(ptx, &compiled->kernels);
    compiled->variable_count = ptx_variables(ptx, &compiled->variables);
    free(ptx);
    char *source = read_file(request->kernel).bytes;
    const Tokens saved = tokens_of_file(source);
    for (int i = 0; i < compiled->kernel_count; i++)
        note_comments(source, saved, &compiled->kernels[i]);
    free(saved.list);
    free(source);
    return allows_main || refuse(why, "only main() is simulated");
}

static void *variable(Module *self, const char *symbol) {
    return dlsym(dlopen(product("library"), RTLD_NOW), symbol);
}

static bool launch(Module *self, const Event *how, void **parameters, Reason *why) {
    const unsigned geometry[] = {how->grid_x,  how->grid_y,  how->grid_z, how->block_x,
                                 how->block_y, how->block_z, how->shared};
    __typeof__(fake_run) *run = NULL;
    *(void **)&run = variable(self, "fake_run");
    return run(how->symbol, geometry, parameters) || refuse(why, "invalid argument");
}

static void set(void *memory, int value, size_t bytes) {
    memset(memory, value, bytes);
}

static void destroy(Module *self) {}

Module *__wrap_gpu_module(Blob cubin, Reason *why) {
    static Module module = {launch, variable, set, destroy};
    return &module;
}
