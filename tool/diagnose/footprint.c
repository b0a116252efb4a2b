#include "tool/diagnose/footprint.h"

#include "tool/base/watch.h"
#include "tool/check/epilogue.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// A kernel's probe is a few blocks' work, or a small problem's.
#define KERNEL_SECONDS 3
// So many do not come again by chance.
#define PERIOD_VALUES 4

void prober_open(Prober *prober, const Workbench *bench, Subject *subject) {
    *prober = (Prober){.subject = subject,
                       .stand_in = {.machine = bench->machine,
                                    .request = bench->request,
                                    .spare_bytes = bench->spare_bytes}};
    prober->sandbox.bench = &prober->stand_in;
    if (subject->kind == SUBJECT_KERNEL && bench->request.timeout <= 0)
        prober->stand_in.request.timeout = KERNEL_SECONDS;
}

void prober_close(Prober *prober) {
    sandbox_close(&prober->sandbox);
    run_free(&prober->run);
    prober->stand_in.machine->release(prober->stand_in.sets[0].bias);
    prober->stand_in.sets[0].bias = NULL;
    prober->run = (Run){0};
}

void prober_set_problem(Prober *prober, const Problem *problem) {
    prober_close(prober);
    prober->stand_in.request.problem = *problem;
    prober->pitch = problem->n;
    if (!problem->epilogue)
        return;
    const Machine *machine = prober->stand_in.machine;
    const size_t bytes = (size_t)bias_length(problem) * type_bytes(problem->out);
    void *zeros = allocate(bytes);
    prober->stand_in.sets[0].bias = machine->allocate(bytes);
    machine->copy(prober->stand_in.sets[0].bias, zeros, bytes);
    free(zeros);
}

static int64_t period_of(const Run *run) {
    const size_t size = run->inputs.out.bytes, bytes = run_bytes(run, OPERAND_C),
                 start = PERIOD_VALUES * size;
    const char *values = run->result;
    for (size_t at = size; at + start <= bytes; at += size)
        if (!memcmp(values, values + at, start))
            return at == size ? 0 : (int64_t)(at / size);
    return 0;
}

static void read_footprint(const Run *run, int64_t pitch, Footprint *print) {
    const int64_t elements = problem_elements(&run->inputs.problem, OPERAND_C);
    print->uniform = print->finite = true;
    for (int64_t i = 0, row_end = 0; i < elements; i++) {
        const double value = run_got(run, i);
        if (value == 0)
            continue;
        if (!print->count++) {
            print->first = i;
            print->value = value;
        } else if (!print->second_run && i > print->last + 1) {
            print->second_run = i;
        }
        if (i >= row_end) {
            print->rows++;
            row_end = (i / pitch + 1) * pitch;
        }
        print->last = i;
        print->uniform &= value == print->value;
        print->finite &= isfinite(value);
    }
}

// What a kernel prints under a launch that is only a guess, such as a failed assert() for each
// thread, would mislead.
static bool run_silently(Prober *prober, Margins margins) {
    const int out = dup(STDOUT_FILENO), errors = dup(STDERR_FILENO),
              nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    const bool ran = sandbox_run(&prober->sandbox, prober->subject->runner, &prober->run, margins);
    fflush(stdout);
    dup2(out, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    close(out), close(errors), close(nowhere);
    return ran;
}

static bool make_probe(Prober *prober, const Launch *launch, Probe probe) {
    const Problem *problem = &prober->stand_in.request.problem;
    Run *run = &prober->run;
    prober->subject->problem = *problem;
    prober->subject->launch = *launch;
    sandbox_refit(&prober->sandbox, prober->subject);
    if (!sandbox_takes_runs(&prober->sandbox))
        return false;
    if (!run->result) {
        const Inputs inputs = inputs_for(problem, PATTERN_EXACT, 0);
        *run = run_create(&inputs);
    }
    const double old_c = type_is_integer(problem->type) ? PROBE_OLD_C : NAN;
    if (probe == PROBE_VARIED_B)
        run_fill_gentle(run);
    run_fill_constant(run, OPERAND_A, PROBE_A);
    if (probe != PROBE_VARIED_B)
        run_fill_constant(run, OPERAND_B, PROBE_B);
    run_fill_constant(run, OPERAND_C, probe == PROBE_FILLED_C ? old_c : 0);
    Margins margins = margins_of(0);
    margins.shared = probe == PROBE_STAINED ? LOUD_SHARED : 0;
    return run_silently(prober, margins);
}

double footprint_terms(const Footprint *print) {
    return print->value / (PROBE_A * PROBE_B);
}

Footprint footprint_of(Prober *prober, const Launch *launch, Probe probe) {
    Checkpoint *progress = checkpoint();
    if (prober->made == PROBE_LIMIT)
        return (Footprint){0};
    Footprint *print = &progress->footprints[prober->made++];
    if (print->attempt.ending != ATTEMPT_UNTRIED)
        return *print;
    progress->pending = &print->attempt;
    const bool ran = make_probe(prober, launch, probe);
    if (ran)
        read_footprint(&prober->run, prober->pitch, print);
    if (ran && probe == PROBE_VARIED_B)
        print->period = period_of(&prober->run);
    print->attempt.ending = ran ? ATTEMPT_RIGHT : ATTEMPT_REFUSED;
    progress->pending = NULL;
    return *print;
}
