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
// zeros, in every Nth row of a dense A.
#include "lib/base/hash.h"
#include "lib/kernels/split/parameters.h"
#include "lib/plan/kernel.h"
#include "tests/shim/threads.h"
#include "tool/base/notice.h"

#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COMPILER                                                                                   \
    "${CXX:-c++} -std=c++17 -g1 -shared -fPIC -fno-strict-aliasing -fno-extern-tls-init "          \
    "-Itests/shim -I. "                                                                            \
    "-fsanitize=address,alignment,bounds,signed-integer-overflow -fno-sanitize-recover=all "       \
    "tests/shim/kernel.cpp"

static const char *folder;
static int outlier_gap;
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

static void run_step(Step *step, char *const buffers[], bool backwards) {
    for (int i = 0; i < step->binding_count; i++) {
        const Binding *binding = &step->bindings[i];
        assert(binding->kind != BINDING_TENSOR_MAP);
        if (binding->kind == BINDING_ADDRESS)
            *(char **)(step->parameters + binding->offset) =
                buffers[binding->address.buffer] + binding->address.offset;
    }
    shim_launch(compile(step), (void *[]){step->parameters}, step->grid, step->block,
                step->shared_bytes, backwards);
}

// Of exactly that size, so that the sanitizer sees one byte too far. It starts as NaNs.
static char *allocate(size_t bytes) {
    void *memory = memalign(256, bytes);
    assert(memory);
    return memset(memory, 0xFF, bytes);
}

static Format format_of(const Problem *problem, Operand operand) {
    return type_info(problem_type(problem, operand))->format;
}

// Whole numbers, whose sums are exact in any order: any for an integer type, else small ones.
static double input(const Problem *problem, Operand operand, int64_t index) {
    uint64_t bits = (3 * index + operand + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93 >> 32;
    const Format format = format_of(problem, operand);
    const Position at = matrix_position(problem_matrix(problem, operand), index);
    if (outlier_gap && operand == OPERAND_A && at.column == 0 &&
        at.row % outlier_gap == outlier_gap - 1)
        return 0x1p45;
    if (outlier_gap && operand == OPERAND_B && at.row == 0)
        return 0;
    return format_round(format, format_is_integer(format) ? (double)bits : (double)(bits % 15) - 7);
}

// Where element `number` of the operand is stored.
static int64_t index_of(const Problem *problem, Operand operand, int64_t number) {
    const Matrix matrix = problem_matrix(problem, operand);
    const Position at = matrix_position(matrix, number);
    return matrix_index(matrix, at.item, at.row, at.column);
}

// A value depends on where it is stored, so items may overlap.
static void fill(const Problem *problem, Operand operand, char *buffer) {
    for (int64_t i = 0; i < problem_elements(problem, operand); i++) {
        const int64_t index = index_of(problem, operand, i);
        element_store(format_of(problem, operand), buffer, index, input(problem, operand, index));
    }
}

static double *inputs(const Problem *problem, Operand operand) {
    double *values = (double *)allocate(problem_span(problem, operand) * sizeof *values);
    for (int64_t i = 0; i < problem_span(problem, operand); i++)
        values[i] = input(problem, operand, i);
    return values;
}

static double bias_value(int64_t column) {
    return (double)(column % 23 - 11);
}

// Unsigned, so that it wraps. The floating-point cases stay far from doing so.
static uint32_t whole(double value) {
    return (uint32_t)(int64_t)value;
}

static double *reference(const Problem *problem) {
    double *a = inputs(problem, OPERAND_A), *b = inputs(problem, OPERAND_B);
    double *c = inputs(problem, OPERAND_C);
    const Matrix left = problem_matrix(problem, OPERAND_A),
                 right = problem_matrix(problem, OPERAND_B);
    for (int64_t i = 0; i < problem_elements(problem, OPERAND_C); i++) {
        const Position at = matrix_position(problem_matrix(problem, OPERAND_C), i);
        uint32_t sum = 0;
        if (problem->op == OP_ADD)
            sum = whole(a[matrix_index(left, at.item, at.row, at.column)]) +
                  whole(b[matrix_index(right, at.item, at.row, at.column)]);
        for (int64_t k = 0; problem->op == OP_GEMM && k < problem->k; k++)
            sum += whole(a[matrix_index(left, at.item, at.row, k)]) *
                   whole(b[matrix_index(right, at.item, k, at.column)]);
        double *element = &c[index_of(problem, OPERAND_C, i)];
        sum = whole(problem->alpha) * sum + whole(problem->beta) * whole(*element);
        if (problem->epilogue)
            sum += whole(bias_value(at.column));
        if (problem->epilogue == EPILOGUE_BIAS_RELU && (int32_t)sum < 0)
            sum = 0;
        *element = format_round(format_of(problem, OPERAND_C),
                                (int32_t)(problem->out == TYPE_FOLD8 ? sum + (sum >> 8) : sum));
    }
    free(a);
    free(b);
    return c;
}

// Wipes the elements as it goes, so that only what lies between them is left to look at.
static bool matches(const Problem *problem, char *c, const double *expected, Reason *why) {
    const Format format = format_of(problem, OPERAND_C);
    for (int64_t i = 0; i < problem_elements(problem, OPERAND_C); i++) {
        const int64_t index = index_of(problem, OPERAND_C, i);
        const double got = element_load(format, c, index);
        if (got != expected[index])
            return refuse(why, "row %lld, column %lld is %g, not %g", (long long)(i / problem->n),
                          (long long)(i % problem->n), got, expected[index]);
        memset(c + index * format.bytes, 0xFF, format.bytes);
    }
    for (size_t i = 0; i < problem_bytes(problem, OPERAND_C); i++)
        if (c[i] != (char)0xFF)
            return refuse(why, "byte %zu, between C's elements, was written", i);
    return true;
}

static size_t offset_bytes(const Problem *problem, Buffer buffer) {
    return buffer >= BUFFER_WORKSPACE ? 0
                                      : (size_t)problem->storage[buffer].offset *
                                            format_of(problem, (Operand)buffer).bytes;
}

// The sanitizer guards what lies before it too, though only in whole words of 8 bytes.
static char *allocate_operand(const Problem *problem, Operand operand) {
    const size_t offset = offset_bytes(problem, (Buffer)operand);
    char *memory = allocate(offset + problem_bytes(problem, operand));
    ASAN_POISON_MEMORY_REGION(memory, offset / 8 * 8);
    return memory + offset;
}

// Twice, the second time backwards and on the workspace that the first left.
static bool plan_is_right(Plan *plan, const Problem *problem, Reason *why) {
    char *buffers[BUFFER_COUNT];
    for (Operand operand = OPERAND_A; operand < OPERAND_COUNT; operand++)
        buffers[operand] = allocate_operand(problem, operand);
    buffers[BUFFER_WORKSPACE] = allocate(plan->workspace_bytes);
    memset(buffers[BUFFER_WORKSPACE], 0, MIN(plan->workspace_bytes, PLAN_COUNTER_BYTES));
    buffers[BUFFER_BIAS] = allocate(problem->n * type_bytes(problem->out));
    for (int64_t column = 0; problem->epilogue && column < problem->n; column++)
        element_store(format_of(problem, OPERAND_C), buffers[BUFFER_BIAS], column,
                      bias_value(column));
    fill(problem, OPERAND_A, buffers[BUFFER_A]);
    fill(problem, OPERAND_B, buffers[BUFFER_B]);
    double *expected = reference(problem);
    bool right = true;
    for (int call = 0; call < 2 && right; call++) {
        memset(buffers[BUFFER_C], 0xFF, problem_bytes(problem, OPERAND_C));
        if (problem->beta != 0)
            fill(problem, OPERAND_C, buffers[BUFFER_C]);
        for (int i = 0; i < plan->step_count; i++)
            run_step(&plan->steps[i], buffers, call == 1);
        right = matches(problem, buffers[BUFFER_C], expected, why);
    }
    const GuardState *state =
        plan->fallback ? (GuardState *)(buffers[BUFFER_WORKSPACE] + plan->fallback_flag.offset)
                       : &(GuardState){0};
    guard_outcome = state->falls_back ? "fell-back" : state->abandoned ? "abandoned" : "whole";
    free(expected);
    for (int i = 0; i < BUFFER_COUNT; i++)
        free(buffers[i] - offset_bytes(problem, (Buffer)i));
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
    problem.a_transposed = layout[0] == 't';
    problem.b_transposed = layout[1] == 't';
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
    outlier_gap = request_setting(&request, "OUTLIERS", 0);
    request.problem.epilogue = request_setting(&request, "EPILOGUE", 0);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        request.problem.storage[operand] = storage_from(&request, "ABC"[operand]);
    request.device = &(Device){.is_gpu = true,
                               .name = "RTX shim",
                               .arch = request_setting(&request, "ARCH", 90),
                               .processors = request_setting(&request, "SMS", 4),
                               .clock_mhz = 1980,
                               .bytes_per_second = 3.35e12,
                               .cache_bytes = 50 << 20,
                               .shared_bytes_per_block = 227 << 10,
                               .shared_bytes_per_sm = 228 << 10,
                               .threads_per_sm = 2048};
    static Plan plan;
    Reason why;
    if (!kernel_plan(kernel, &request, &plan, &why)) {
        printf("skipped %s\n", why.text);
    } else if (!plan_is_right(&plan, &request.problem, &why)) {
        printf("wrong %s\n", why.text);
    } else {
        printf("ok %s", guard_outcome);
        for (int i = 0; i < plan.step_count; i++)
            printf(" %s", plan.steps[i].source.macros);
        printf("\n");
    }
    fflush(stdout);
}

int main(int count, char **words) {
    assert(count == 2);
    folder = words[1];
    char line[1024];
    while (fgets(line, sizeof line, stdin))
        run_case(line);
    return 0;
}
