#include "tool/program/program.h"

#include "lib/base/hash.h"
#include "tool/base/watch.h"
#include "tool/program/execution.h"
#include "tool/program/host.h"
#include "tool/program/row.h"
#include "tool/program/runner.h"
#include "tool/program/survey.h"

#include <stdlib.h>

// The last program's run, which serves all its rows and all the workers that they take.
typedef struct {
    uint64_t key;
    Studies studies;
    char recording[];
} Store;

// What a subject's runners refer to.
static struct {
    Program program;
    Pipeline pipeline;
} opened;

static void close_program(void) {
    pipeline_free(&opened.pipeline);
    recording_free(&opened.program.recording);
    free((char *)opened.program.source);
    opened.program.source = NULL;
}

static void open_program(const Case *request, const Compiled *compiled, const char *recording) {
    close_program();
    char *source = read_file(request->kernel).bytes;
    opened.program = (Program){compiled, source ? source : allocate(1), recording_parse(recording),
                               request->stated.beta};
}

static uint64_t key_of(const Case *request, const Compiled *compiled) {
    const Problem *problem = &request->problem;
    const int64_t settings[] = {
        request->device,       request->argument_count, problem->op,
        problem->type,         problem->a_transposed,   problem->b_transposed,
        problem->column_major, problem->batch,          problem->narrow_sums};
    const Blob cubin = compiled->images[BUILD_PLAIN];
    uint64_t key = hash_text(hash_text(HASH_START, request->kernel), request->defines);
    key = hash_bytes(key, request->arguments, sizeof request->arguments);
    key = hash_bytes(key, &request->stated, sizeof request->stated);
    return hash_bytes(hash_bytes(key, settings, sizeof settings), cubin.bytes, cubin.size);
}

static Store *run_once(const Case *request, const Compiled *compiled, const Machine *machine,
                       Reason *why) {
    Store *store = watch_store();
    const uint64_t key = key_of(request, compiled);
    if (store->key == key)
        return store;
    if (machine->is_exclusive)
        machine_vacate(machine);
    char *recording = execute_program(request, compiled, &machine->device, why);
    if (!recording)
        return NULL;
    text_set(store->recording, WATCH_STORE_BYTES - sizeof *store, "%s", recording);
    store->studies.count = 0;
    store->key = key;
    free(recording);
    return store;
}

// The blocks' share of C, if the grid's x goes with the columns or else with the rows.
static Tile guess_tile(const Problem *problem, Dim grid, Dim block) {
    Tile best = {(int)block.y, (int)block.x, 0};
    double least = INFINITY;
    for (int x_is_row = 0; x_is_row < 2; x_is_row++) {
        const double shares[] = {(double)problem->m / (x_is_row ? grid.x : grid.y),
                                 (double)problem->n / (x_is_row ? grid.y : grid.x)};
        const double threads[] = {x_is_row ? block.x : block.y, x_is_row ? block.y : block.x};
        double sides[2], misfit = 0;
        for (int i = 0; i < 2; i++) {
            sides[i] = threads[i] * exp2(rint(log2(shares[i] / threads[i])));
            // A grid that is rounded up needs no excuse.
            const double blocks = (double)(i ? problem->n : problem->m) / shares[i];
            if (ceil(shares[i] * blocks / threads[i]) == rint(blocks))
                sides[i] = threads[i];
            else
                misfit +=
                    fabs(log2(shares[i] / sides[i])) + 0.01 * fabs(log2(sides[i] / threads[i]));
        }
        if (misfit < least)
            best = (Tile){(int)fmax(sides[0], 1), (int)fmax(sides[1], 1), 0};
        least = fmin(least, misfit);
    }
    return best;
}

static Launch launch_of(const Pipeline *pipeline, const Conclusion *conclusion) {
    const Event *event = pipeline_launch(pipeline);
    Launch launch = {.how = {.block = launch_block(event),
                             .grid_rule = GRID_NUMBERS,
                             .grid = conclusion->resizing.grid.x ? conclusion->resizing.grid
                                                                 : launch_grid(event),
                             .shared_bytes = event->shared}};
    const Dim grid = launch.how.grid, block = launch.how.block;
    if (conclusion->fit >= FIT_MEANT && grid.x && grid.y && block.x && block.y)
        launch.tile = guess_tile(&conclusion->reading.problem, grid, block);
    return launch;
}

// The part's main step, its conclusion and its launches, then the recording.
typedef struct {
    Conclusion conclusion;
    int main, count;
    int launches[];
} Attachment;

static Blob attachment_of(const Part *part, const char *recording) {
    const size_t head = sizeof(Attachment) + part->launches.count * sizeof(int);
    const size_t size = head + strlen(recording) + 1;
    Attachment *attachment = allocate(size);
    attachment->conclusion = part->conclusion;
    attachment->main = part->main;
    attachment->count = part->launches.count;
    memcpy(attachment->launches, part->launches.items, part->launches.count * sizeof(int));
    memcpy((char *)attachment + head, recording, size - head);
    return (Blob){(char *)attachment, size};
}

static Workbench *open_subject(const Machine *machine, const Case *request,
                               const Conclusion *conclusion, Subject *subject, Reason *why) {
    const Pipeline *pipeline = &opened.pipeline;
    const Compiled *compiled = opened.program.compiled;
    const Event *launch = pipeline_launch(pipeline);
    const Signature *kernel = pipeline_kernel(pipeline);
    Workbench *bench = workbench_for(machine, request, why);
    Module *module = bench ? gpu_module(compiled->images[BUILD_PLAIN], why) : NULL;
    if (!module)
        return NULL;
    *subject = (Subject){.kind = SUBJECT_PROGRAM,
                         .runner = pipeline_runner(pipeline, conclusion, module, bench),
                         .problem = request->problem,
                         .launch = launch_of(pipeline, conclusion),
                         .static_shared = launch->static_shared,
                         .cut_short = pipeline_runner_cut_short};
    for (int i = 0; i < pipeline->steps.count; i++) {
        const Step *step = pipeline_step(pipeline, i);
        subject->uses_shared |= step->kernel->has_dynamic_shared ||
                                opened.program.recording.events[step->launch].static_shared;
    }
    if (compiled->images[BUILD_STAGGERED].bytes && subject->uses_shared &&
        (module = gpu_module(compiled->images[BUILD_STAGGERED], why)))
        subject->staggered = pipeline_runner(pipeline, conclusion, module, bench);
    if (conclusion->fit == FIT_AGREES && request->problem.op == OP_GEMM &&
        pipeline->steps.count == 1 && !pipeline->structures.count) {
        const Behaviour named = behaviour_by_names(pipeline);
        subject->takes_alpha = named.alpha != NONE;
        subject->takes_beta = named.beta != NONE;
    }
    TEXT_SET(subject->kernel_name, "%s", kernel->name);
    TEXT_SET(subject->launch_place, "%s", launch->place);
    TEXT_SET(subject->remark, "%s", conclusion->remark);

    return bench;
}

static bool is_asked_for(const Case *request, const Part *part) {
    const Signature *kernel =
        program_kernel(&opened.program, LIST_AT(&part->launches, int, part->main));
    return !*request->entry || !strcmp(request->entry, "all") ||
           signature_matches(kernel, request->entry);
}

// Counts the parts that the request asks for, and gives the one that it is at, or NULL.
static const Part *choose_part(const Case *request, const Survey *survey, int *count) {
    const Part *chosen = NULL;
    *count = 0;
    for (int i = 0; i < survey->count; i++)
        if (is_asked_for(request, &survey->parts[i]) && (*count)++ == request->part)
            chosen = &survey->parts[i];
    return chosen;
}

static ProgramEnd open_part(const Machine *machine, Case *request, const Part *part,
                            Workbench **bench, Subject *subject, Result *result) {
    const Conclusion *conclusion = &part->conclusion;
    const Pipeline *pipeline = &opened.pipeline;
    opened.pipeline = part_pipeline(&opened.program, part);
    TEXT_SET(result->entry, "%s", pipeline_kernel(pipeline)->name);
    result->launch = launch_of(pipeline, conclusion).how;
    Problem problem;
    if (conclusion->has_problem)
        problem = runner_problem(pipeline, conclusion);
    if (conclusion->has_problem || problem_from_numbers(pipeline, &problem)) {
        result->restated = true;
        result->problem = problem;
    }
    Findings findings = {0};
    judge_host(pipeline, conclusion, &machine->device, &findings);
    if (findings.has_root) {
        report_findings(request, &findings, result);
        return PROGRAM_JUDGED;
    }
    if (conclusion->fit < FIT_MEANT) {
        describe_unclear(pipeline, conclusion, result);
        return PROGRAM_JUDGED;
    }
    request->problem = problem;
    if (runner_stages(pipeline, conclusion) && request->cache == CACHE_COLD)
        TEXT_SET(result->detail,
                 "its matrices cannot be moved, so a burst of calls finds them cached");
    if (conclusion->fit == FIT_AGREES)
        note_limits(pipeline, conclusion, result);
    Reason why;
    *bench = open_subject(machine, request, conclusion, subject, &why);
    if (!*bench)
        TEXT_SET(result->detail, "%s", why.text);
    return *bench ? PROGRAM_OPEN : PROGRAM_JUDGED;
}

ProgramEnd program_open(const Machine *machine, Case *request, const Compiled *compiled,
                        Workbench **bench, Subject *subject, Result *result) {
    Reason why;
    Store *store = run_once(request, compiled, machine, &why);
    if (store && machine_is_vacated())
        return PROGRAM_RECORDED;
    Module *module = store ? gpu_module(compiled->images[BUILD_PLAIN], &why) : NULL;
    if (!module) {
        TEXT_SET(result->detail, "%s" ADVICE, why.text);
        return PROGRAM_JUDGED;
    }
    // A worker that one of our experiments ended is no news for the checks.
    if (store->studies.is_probing)
        watch()->last_death = DEATH_NONE;
    store->studies.is_probing = false;
    open_program(request, compiled, store->recording);
    Survey *survey = allocate(sizeof *survey);
    if (!lacked_input(&opened.program))
        survey_program(&(Surveyor){&opened.program, request, machine, module, &store->studies},
                       survey);
    module->destroy(module);

    int count = 0;
    const Part *part = choose_part(request, survey, &count);
    result->parts = MAX(result->parts, count);
    ProgramEnd end = PROGRAM_NOT_LAUNCHED;
    if (part)
        end = open_part(machine, request, part, bench, subject, result);
    else if (*request->entry && strcmp(request->entry, "all") != 0)
        TEXT_SET(result->detail, "main() launches no product with %s", request->entry);
    else if (describe_no_product(&opened.program, request, result))
        end = PROGRAM_JUDGED;
    if (end == PROGRAM_OPEN)
        subject->attachment = attachment_of(part, store->recording);
    survey_free(survey);
    free(survey);
    return end;
}

void program_conclude(const Case *request, Result *result) {
    heed_own_check(&opened.program, request, result);
}

Workbench *program_reopen(const Machine *machine, const Case *request, const Compiled *compiled,
                          Blob attachment, Subject *subject, Reason *why) {
    const Attachment *part = (const Attachment *)attachment.bytes;
    open_program(request, compiled, (const char *)&part->launches[part->count]);
    opened.pipeline = pipeline_create(&opened.program, part->launches, part->count, part->main);
    return open_subject(machine, request, &part->conclusion, subject, why);
}
