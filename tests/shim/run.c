// Runs built-in kernels on the CPU, from their real plans and source, and checks every element.
//
//   run FOLDER <cases
//
// is started in the project's root, and keeps compiled kernels in FOLDER. A case is a line of
//
//   KERNEL OP TYPE OUT LAYOUT MxNxK BATCH ALPHA BETA TILE_MxTILE_NxTILE_K [SETTING=VALUE ...]
//
// and is answered by a line that starts with `ok`, `wrong` or `skipped`. The GPU is a small Hopper,
// unless the settings ARCH and SMS say otherwise. There are no clusters and no TMA. The settings
// LDA, STRIDE_A (0 shares A) and OFFSET_A, and the same for B and C, say where the operands lie,
// and EPILOGUE=1 adds a bias, and 2 a ReLU as well. OUTLIERS=N puts a huge element, which meets
// zeros, in every Nth row of a dense A. ALPHA_IMAG, BETA_IMAG, GROUPS and SCALING set those members
// of the Problem.
#include "lib/base/hash.h"
#include "lib/kernels/split/parameters.h"
#include "lib/plan/kernel.h"
#include "tests/shim/product.h"
#include "tests/shim/threads.h"
#include "tests/unit/devices.h"
#include "tool/base/notice.h"

#include <assert.h>
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// This program has loaded the libraries that a kernel calls, and linking them again is slow.
#define COMPILER                                                                                   \
    SHIM_CXX                                                                                       \
    " -include \"$SHIM_FOLDER/standard.h\" -shared -nodefaultlibs tests/shim/kernel.cpp -lgcc"

static const char *folder;
static const char *guard_outcome;

static KernelCall *compile(const Step *step) {
    char path[1024], command[4096];
    TEXT_SET(path, "%s/%s-%llx.so", folder, step->entry,
             (unsigned long long)hash_text(HASH_START, step->source.macros));
    setenv("LIBRARY", path, true);
    TEXT_SET(command, COMPILER " -o \"$LIBRARY\" -DENTRY=%s $(printf ' -D%%s' %s)", step->entry,
             step->source.macros);
    // NOLINTNEXTLINE(cert-env33-c): the words come from the planners, and the path by a variable
    if (access(path, F_OK) && system(command))
        exit(EXIT_FAILURE);
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        notice("%s", dlerror());
        exit(EXIT_FAILURE);
    }
    return (KernelCall *)dlsym(library, "call_kernel");
}

static void run_step(Step *step, const Product *product, bool backwards) {
    for (int i = 0; i < step->binding_count; i++) {
        const Binding *binding = &step->bindings[i];
        void *member = step->parameters + binding->offset;
        const Address address =
            binding->kind == BINDING_TENSOR_MAP ? binding->map.base : binding->address;
        if (binding->kind == BINDING_SCALARS)
            shape_set_scalars(member, &product->problem);
        else
            *(char **)member = product->buffers[address.buffer] + address.offset;
    }
    shim_launch(compile(step), (void *[]){step->parameters}, step->grid, step->block,
                step->shared_bytes, backwards);
}

// Twice, the second time backwards and on the workspace that the first left.
static bool plan_is_right(Plan *plan, const Product *product, Reason *why) {
    char *const *buffers = product->buffers;
    bool right = true;
    for (int call = 0; call < 2 && right; call++) {
        product_reset(product);
        for (int i = 0; i < plan->step_count; i++)
            run_step(&plan->steps[i], product, call == 1);
        right = product_is_right(product, why);
    }
    const GuardState *state =
        plan->fallback ? (GuardState *)(buffers[BUFFER_WORKSPACE] + plan->fallback_flag.offset)
                       : &(GuardState){0};
    guard_outcome = state->falls_back ? "fell-back" : state->abandoned ? "abandoned" : "whole";
    return right;
}

static const char *next_word(char **line) {
    const char *word = strsep(line, " x\n");
    assert(word);
    return word;
}

static int next_number(char **line) {
    return (int)strtol(next_word(line), NULL, 10);
}

static Type next_type(char **line) {
    const char *name = next_word(line);
    Type type = 0;
    while (strcmp(type_name(type), name) != 0)
        type++;
    return type;
}

static Problem next_problem(char **line) {
    Problem problem = {.op = strcmp(next_word(line), "add") ? OP_GEMM : OP_ADD};
    problem.type = next_type(line);
    problem.out = next_type(line);
    const char *layout = next_word(line);
    problem.a_transposed = layout[0] != 'n';
    problem.a_conjugated = layout[0] == 'c';
    problem.b_transposed = layout[1] != 'n';
    problem.b_conjugated = layout[1] == 'c';
    problem.m = next_number(line);
    problem.n = next_number(line);
    problem.k = next_number(line);
    problem.batch = next_number(line);
    problem.alpha = next_number(line);
    problem.beta = next_number(line);
    return problem;
}

static Storage storage_from(const Request *request, char name) {
    char ld[8], stride[16], offset[16];
    TEXT_SET(ld, "LD%c", name);
    TEXT_SET(stride, "STRIDE_%c", name);
    TEXT_SET(offset, "OFFSET_%c", name);
    return (Storage){request_setting(request, ld, 0), request_setting(request, stride, 0),
                     request_setting(request, stride, 1) == 0, request_setting(request, offset, 0)};
}

static void run_case(char *line) {
    const Kernel *kernel = kernel_named(next_word(&line));
    Request request = {.problem = next_problem(&line), .workspace_limit = SIZE_MAX};
    request.tile.m = next_number(&line);
    request.tile.n = next_number(&line);
    request.tile.k = next_number(&line);
    for (char *space = strchr(line, ' '); space; space = strchr(space, ' '))
        *space = '\n';
    request.defines = line;
    request.problem.alpha_imag = request_setting(&request, "ALPHA_IMAG", 0);
    request.problem.beta_imag = request_setting(&request, "BETA_IMAG", 0);
    request.problem.groups = request_setting(&request, "GROUPS", 0);
    request.problem.scaling = request_setting(&request, "SCALING", 0);
    request.problem.epilogue = request_setting(&request, "EPILOGUE", 0);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        request.problem.storage[operand] = storage_from(&request, "ABC"[operand]);
    Device device = test_device(request_setting(&request, "ARCH", 90));
    device.processors = request_setting(&request, "SMS", 4);
    request.device = &device;
    static Plan plan;
    Reason why;
    if (!kernel_plan(kernel, &request, &plan, &why)) {
        printf("skipped %s\n", why.text);
        return;
    }
    Product product = product_create(&request.problem, request_setting(&request, "OUTLIERS", 0),
                                     plan.workspace_bytes);
    if (!plan_is_right(&plan, &product, &why)) {
        printf("wrong %s\n", why.text);
    } else {
        printf("ok %s", guard_outcome);
        for (int i = 0; i < plan.step_count; i++)
            printf(" %s", plan.steps[i].source.macros);
        printf("\n");
    }
    product_destroy(&product);
}

int main(int count, char **words) {
    assert(count == 2);
    folder = words[1];
    setenv("SHIM_FOLDER", dirname(words[0]), true);
    char line[1024];
    while (fgets(line, sizeof line, stdin)) {
        run_case(line);
        fflush(stdout);
    }
    return 0;
}
