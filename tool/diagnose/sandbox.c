#include "tool/diagnose/sandbox.h"

#include "lib/base/kinds.h"
#include "tool/base/watch.h"
#include "tool/check/epilogue.h"
#include "tool/diagnose/checkpoint.h"

#include <stdlib.h>
#include <sys/mman.h>

#define POISONED_BYTES ((size_t)128 << 10)
#define WIDEST_MARGIN ((double)(256 << 20))
#define ALIGNMENT 256
// All that a plain kernel can need, and it leaves less slack for an overrun to hide in.
#define WIDEST_GPU_LOAD 32
#define WIDEST_CPU_LOAD 64
#define CPU_GUARD_BYTES ((size_t)1 << 30)
// A run is held twice on the host.
#define LARGEST_RUN 1e9

Margins margins_of(double value) {
    return (Margins){{{value, value, value}, {value, value, value}, {value, value, value}}, 0};
}

// With B joined to it, A's span holds both.
static size_t held_bytes(const Sandbox *sandbox, Operand operand) {
    const Problem *problem = &sandbox->bench->request.problem;
    const bool with_b = sandbox->joined && operand == OPERAND_A;
    return problem_bytes(problem, operand) + (with_b ? problem_bytes(problem, OPERAND_B) : 0);
}

// Any side may be taken for any other, and a grid may cover twice too much.
static double reach_of(const Problem *problem) {
    double side = (double)MAX(problem->m, MAX(problem->n, problem->k));
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        side = fmax(side, (double)problem->storage[operand].ld);
    return 2 * pow(side + 128, 2) * (double)problem->batch *
           MAX(type_bytes(problem->type), type_bytes(problem->out));
}

bool sandbox_margins_hold(const Problem *problem) {
    return reach_of(problem) <= WIDEST_MARGIN;
}

// Pages that are never touched take no memory.
static bool cpu_guarded_allocate(size_t bytes, Span *span) {
    bytes = ROUND_UP(bytes, POISONED_BYTES);
    char *reserved = mmap(NULL, bytes + 2 * CPU_GUARD_BYTES, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        return false;
    *span = (Span){reserved + CPU_GUARD_BYTES, bytes};
    if (mprotect(span->start, bytes, PROT_READ | PROT_WRITE))
        machine_failed("out of host memory: %zu more bytes were needed", bytes);
    return true;
}

static size_t end_alignment(const Machine *machine, const Subject *subject) {
    if (!machine->device.is_gpu)
        return WIDEST_CPU_LOAD;
    return subject_is_inferred(subject) || subject->kind == SUBJECT_PROGRAM ? WIDEST_GPU_LOAD
                                                                            : ALIGNMENT;
}

Sandbox sandbox_open(Workbench *bench, const Subject *subject) {
    const Machine *machine = bench->machine;
    const Problem *problem = &bench->request.problem;
    Sandbox sandbox = {bench, *problem, .joined = launch_joins_inputs(&subject->launch),
                       .end_alignment = end_alignment(machine, subject),
                       .operands = bench->sets[0]};
    const size_t margin = ROUND_UP((size_t)fmin(reach_of(problem), WIDEST_MARGIN), POISONED_BYTES);
    if (2 * problem_footprint(problem) + (machine->device.is_gpu ? 8.0 * (double)margin : 0) >
        (double)bench->spare_bytes / 2)
        return sandbox;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const size_t bytes = ROUND_UP(held_bytes(&sandbox, operand), ALIGNMENT) + 2 * margin;
        if (!(machine->device.is_gpu ? gpu_guarded_allocate
                                     : cpu_guarded_allocate)(bytes, &sandbox.spans[operand])) {
            sandbox.spans[operand] = (Span){0};
            sandbox_close(&sandbox);
            return sandbox;
        }
    }
    sandbox.is_open = true;
    return sandbox;
}

void sandbox_close(Sandbox *sandbox) {
    for (Span *span = sandbox->spans; span < sandbox->spans + OPERAND_COUNT && span->start;
         span++) {
        if (sandbox->bench->machine->device.is_gpu)
            gpu_guarded_release(*span);
        else
            munmap(span->start - CPU_GUARD_BYTES, span->bytes + 2 * CPU_GUARD_BYTES);
        *span = (Span){0};
    }
    sandbox->is_open = false;
}

void sandbox_refit(Sandbox *sandbox, const Subject *subject) {
    if (sandbox->is_open && problem_equal(&sandbox->problem, &sandbox->bench->request.problem) &&
        sandbox->joined == launch_joins_inputs(&subject->launch))
        return;
    sandbox_close(sandbox);
    *sandbox = sandbox_open(sandbox->bench, subject);
}

// The poisoned part, which is empty against a guard page.
static Span margin_span(const Sandbox *sandbox, Operand operand, int side) {
    if (!sandbox->is_open || (sandbox->joined && operand == OPERAND_B))
        return (Span){0};
    const Span span = sandbox->spans[operand];
    char *start = sandbox->operands.at[operand], *end = start + held_bytes(sandbox, operand);
    const size_t room = side == SIDE_BEFORE ? start - span.start : span.start + span.bytes - end;
    const size_t bytes = MIN(room, POISONED_BYTES);
    return (Span){side == SIDE_BEFORE ? start - bytes : end, bytes};
}

static Format operand_format(const Sandbox *sandbox, Operand operand) {
    return type_info(problem_type(&sandbox->bench->request.problem, operand))->format;
}

static uint64_t poison_bits(const Sandbox *sandbox, Operand operand, int side) {
    const Format format = operand_format(sandbox, operand);
    const double value = sandbox->margins.of[operand][side];
    union {
        double real;
        uint64_t bits;
    } element = {0};
    element_store(format, &element, 0,
                  isnan(value) && format_is_integer(format) ? POISON_LOUD_BITS + 1 : value);
    return element.bits;
}

void sandbox_place(Sandbox *sandbox, Placement placement, Margins margins) {
    if (!sandbox->is_open)
        return;
    sandbox->margins = margins;
    char *poison = allocate(POISONED_BYTES);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const size_t offset = (size_t)sandbox->problem.storage[operand].offset *
                              type_bytes(problem_type(&sandbox->problem, operand));
        const size_t spare = sandbox->spans[operand].bytes - held_bytes(sandbox, operand) - offset;
        const size_t start = placement == PLACE_AT_END     ? spare
                             : placement == PLACE_AT_START ? 0
                                                           : spare / 2;
        const size_t alignment = placement == PLACE_AT_END ? sandbox->end_alignment : ALIGNMENT;
        sandbox->operands.at[operand] =
            sandbox->spans[operand].start + start / alignment * alignment + offset;
        for (int side = 0; side < SIDE_PADDING; side++) {
            const Span margin = margin_span(sandbox, operand, side);
            const uint64_t bits = poison_bits(sandbox, operand, side);
            memcpy(poison, &bits, sizeof bits);
            for (size_t at = operand_format(sandbox, operand).bytes; at < margin.bytes; at *= 2)
                memcpy(poison + at, poison, at);
            if (margin.bytes)
                sandbox->bench->machine->copy(margin.start, poison, margin.bytes);
        }
    }
    if (sandbox->joined)
        sandbox->operands.at[OPERAND_B] =
            (char *)sandbox->operands.at[OPERAND_A] +
            problem_bytes(&sandbox->bench->request.problem, OPERAND_A);
    free(poison);
}

int64_t sandbox_stray_writes(const Sandbox *sandbox, Operand operand, int side, int64_t *nearest) {
    const Span margin = margin_span(sandbox, operand, side);
    const uint64_t bits = poison_bits(sandbox, operand, side);
    const int size = operand_format(sandbox, operand).bytes;
    const int64_t elements = (int64_t)margin.bytes / size;
    char *now = allocate(margin.bytes);
    if (margin.bytes)
        sandbox->bench->machine->copy(now, margin.start, margin.bytes);
    // A margin that equals itself one element on is all the same.
    const bool whole =
        !elements || (!memcmp(now, &bits, size) && !memcmp(now, now + size, margin.bytes - size));
    int64_t count = 0;
    for (int64_t distance = elements - 1; distance >= 0 && !whole; distance--) {
        const int64_t index = side == SIDE_BEFORE ? elements - 1 - distance : distance;
        if (memcmp(now + index * size, &bits, size) != 0) {
            *nearest = distance;
            count++;
        }
    }
    free(now);
    return count;
}

int64_t sandbox_padding_writes(const Sandbox *sandbox, Operand operand, int64_t *first) {
    const Problem *problem = &sandbox->problem;
    if (problem_is_dense(problem, operand))
        return 0;
    const uint64_t bits = poison_bits(sandbox, operand, SIDE_PADDING);
    const int size = operand_format(sandbox, operand).bytes;
    char *now = workbench_download(sandbox->bench, sandbox->operands, operand);
    int64_t count = 0;
    Position at;
    for (int64_t i = problem_span(problem, operand) - 1; i >= 0; i--)
        if (!locate_element(problem, operand, i, &at) && memcmp(now + i * size, &bits, size) != 0) {
            *first = i;
            count++;
        }
    free(now);
    return count;
}

// Stains shared memory straight before each call, so that what a kernel finds there is no accident.
typedef struct {
    Runner runner;
    Runner *inner;
    const Sandbox *sandbox;
} Stainer;

static bool stain_and_launch(Runner *runner, Operands operands, Reason *why) {
    const Stainer *self = (Stainer *)runner;
    if (self->sandbox->bench->machine->device.is_gpu)
        gpu_stain_shared(self->sandbox->margins.shared);
    return self->inner->launch(self->inner, operands, why);
}

static void arrange_inner(Runner *runner, Operands operands, bool undo) {
    runner_arrange(((Stainer *)runner)->inner, operands, undo);
}

static Stainer stainer(const Sandbox *sandbox, Runner *inner) {
    return (Stainer){{.launch = stain_and_launch, .arrange = arrange_inner}, inner, sandbox};
}

Trial sandbox_trial(const Sandbox *sandbox, Runner *runner, Pass pass, Poison poison) {
    Stainer stained = stainer(sandbox, runner);
    const Trial trial = trial_run(sandbox->bench, &stained.runner, sandbox->operands, pass, poison);
    if (trial.outcome == TRIAL_FAULTED)
        checkpoint_crash(&trial.why);
    return trial;
}

static void set_even_bias(const Sandbox *sandbox, const Run *run) {
    const int64_t length = bias_length(&sandbox->problem);
    void *bias = allocate(length * run->inputs.out.bytes);
    for (int64_t i = 0; i < length; i++)
        element_store(run->inputs.out, bias, i, sandbox->even_bias);
    sandbox->bench->machine->copy(sandbox->operands.bias, bias, length * run->inputs.out.bytes);
    free(bias);
}

bool sandbox_run(Sandbox *sandbox, Runner *runner, const Run *run, Margins margins) {
    const Machine *machine = sandbox->bench->machine;
    const Problem *problem = &run->inputs.problem;
    sandbox_place(sandbox, PLACE_BETWEEN, margins);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        run_upload(run, operand, machine, sandbox->operands.at[operand],
                   poison_bits(sandbox, operand, SIDE_PADDING));
    if (sandbox->even_bias != 0)
        set_even_bias(sandbox, run);
    sandbox->operands.alpha = problem->alpha;
    sandbox->operands.beta = problem->beta;
    Stainer stained = stainer(sandbox, runner);
    const Trial call = trial_call(sandbox->bench, &stained.runner, sandbox->operands);
    if (call.outcome == TRIAL_FAULTED)
        checkpoint_crash(&call.why);
    run_download_c(run, machine, sandbox->operands.at[OPERAND_C], run->result);
    for (int64_t i = 0; sandbox->even_bias != 0 && i < problem_elements(problem, OPERAND_C); i++)
        element_store(run->inputs.out, run->result, i, run_got(run, i) - sandbox->even_bias);
    return call.outcome == TRIAL_PASSED;
}

bool sandbox_takes_runs(const Sandbox *sandbox) {
    const Problem *problem = &sandbox->bench->request.problem;
    return sandbox->is_open && !problem_kinds(problem) && problem_footprint(problem) <= LARGEST_RUN;
}
