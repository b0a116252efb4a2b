#include "tool/cli/bench.h"

#include "tool/base/notice.h"
#include "tool/cli/round.h"
#include "tool/cli/sweep.h"
#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/diagnosis.h"
#include "tool/diagnose/explain.h"
#include "tool/diagnose/kept_answers.h"
#include "tool/diagnose/replay.h"
#include "tool/diagnose/screening.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/machine/gpu/embedded.h"
#include "tool/machine/gpu/gpu.h"
#include "tool/measure/baseline.h"
#include "tool/measure/builtin.h"
#include "tool/measure/measure.h"
#include "tool/program/program.h"
#include "tool/python/file.h"
#include "tool/python/installation.h"
#include "tool/python/python.h"
#include "tool/user/language.h"
#include "tool/user/user_subject.h"

static const Machine *machine_at(int index, Reason *why) {
    return index == DEVICE_CPU ? cpu_machine() : gpu_machine(index, why);
}

bool bench_describe(int index, Device *device, Reason *why) {
    const Machine *machine = machine_at(index, why);
    if (machine)
        *device = machine->device;
    return machine;
}

static bool is_python(const Case *request) {
    return request->is_user_kernel && python_is_file(request->kernel);
}

void bench_prepare(const Case *coming) {
    Reason why;
    const Machine *machine =
        coming->device == DEVICE_CPU ? NULL : gpu_machine(coming->device, &why);
    if (machine && !is_python(coming))
        (coming->is_user_kernel ? user_subject_prepare : builtin_prepare)(coming, &machine->device);
}

// A case on its way to being measured.
typedef struct {
    Case request; // as the user's file has settled it
    const Machine *machine;
    const Compiled *compiled; // NULL for a built-in kernel or a Python file
    Workbench *bench;
    Subject subject;
    Result *result;
    Reason why; // if it cannot run
    bool needs_new_worker;
} Setup;

static bool find_machine(Setup *setup) {
    setup->machine = machine_at(setup->request.device, &setup->why);
    setup->result->machine_failed = !setup->machine;
    if (!setup->machine)
        return false;
    Device *device = &setup->result->device;
    *device = setup->machine->device;
    // Before any of the user's code, which might bring another copy of cuBLAS.
    if (device->is_gpu)
        TEXT_SET(device->cublas_version, "%s", gpu_load_cublas());
    return true;
}

// A plain function runs on the CPU, even if the rest of its file is CUDA.
static bool move_to_cpu(Setup *setup) {
    Case *request = &setup->request;
    request->device = DEVICE_CPU;
    if (!request->stated.size && !problem_set_default_size(&request->problem, true, &setup->why))
        return false;
    setup->result->problem = request->problem;
    return find_machine(setup);
}

static bool compile(Setup *setup, bool allows_main) {
    if (!setup->request.is_user_kernel)
        return true;
    if (is_python(&setup->request))
        return python_settle(&setup->request, &setup->machine->device, setup->result, &setup->why);
    setup->compiled =
        user_subject_compile(&setup->request, allows_main, setup->result, &setup->why);
    return setup->compiled && (!setup->compiled->is_on_cpu || setup->request.device == DEVICE_CPU ||
                               move_to_cpu(setup));
}

// Of anything but a program.
static bool open_subject(Setup *setup) {
    Workbench *bench = setup->bench = workbench_for(setup->machine, &setup->request, &setup->why);
    setup->result->machine_failed = !bench;
    if (!bench)
        return false;
    if (is_python(&setup->request)) {
        python_open(bench, &setup->subject);
        return true;
    }
    if (setup->compiled)
        return user_subject_open(bench, setup->compiled, &setup->subject, &setup->why);
    // Meanwhile other threads compile the kernel, as bench_prepare() has asked.
    if (baseline_is_wanted(bench))
        baseline_seek(bench);
    setup->subject =
        (Subject){.runner = builtin_open(bench, setup->result, &setup->why), .uses_shared = true};
    return setup->subject.runner;
}

static bool is_program(const Setup *setup) {
    return setup->compiled && setup->compiled->form == FORM_PROGRAM;
}

// Where a kernel has been chosen, by name or as a part of FILE:all, its launches alone are judged.
static ProgramEnd open_program(Setup *setup) {
    const Compiled *compiled = setup->compiled;
    Result *result = setup->result;
    Case request = setup->request;
    const bool takes_all = !strcmp(request.entry, ENTRY_ALL);
    TEXT_SET(request.entry, "%s", compiled->entry);
    request.part = takes_all ? 0 : request.part;
    const ProgramEnd end =
        program_open(setup->machine, &request, compiled, &setup->bench, &setup->subject, result);
    if (takes_all) {
        result->parts = compiled->parts;
        TEXT_SET(result->entry, "%s", compiled->entry);
    }
    return end;
}

// False if the result is final, or is left to a new worker.
static bool set_up(Setup *setup) {
    Result *result = setup->result;
    result->tile = setup->request.tile;
    bool ready = find_machine(setup) && compile(setup, case_allows_main(&setup->request));
    if (ready && is_program(setup)) {
        const ProgramEnd end = open_program(setup);
        setup->needs_new_worker = end == PROGRAM_RECORDED;
        if (end != PROGRAM_NOT_LAUNCHED)
            return end == PROGRAM_OPEN;
        if (!watch()->last_death)
            notice("%s: %s", setup->request.kernel, result->detail);
        *result->detail = '\0';
        ready = compile(setup, false);
    }
    ready = ready && open_subject(setup);
    if (!ready)
        TEXT_SET(result->detail, "%s", setup->why.text);
    return ready;
}

static bool may_keep_answers(const Setup *setup) {
    return (setup->subject.kind == SUBJECT_PYTHON || setup->subject.kind == SUBJECT_LAUNCHER) &&
           setup->request.verify != VERIFY_OFF;
}

// If not, the result is final.
static bool is_worth_timing(Setup *setup) {
    if (round_drops(&setup->request, setup->result))
        return false;
    if (!may_keep_answers(setup) ||
        !keeps_answers(setup->bench, setup->subject.runner, &setup->why))
        return true;
    TEXT_SET(setup->result->detail, "%s", setup->why.text);
    return false;
}

// `failure` is NULL if the screening has failed.
static WorkerState report_failure(Setup *setup, const Trial *failure) {
    if (setup->request.round)
        return round_fail(&setup->subject, failure, setup->result);
    if (failure && failure->outcome == TRIAL_WRONG && may_keep_answers(setup))
        look_for_kept_inputs(setup->bench, setup->subject.runner, &checkpoint()->findings);
    diagnose(setup->bench, &setup->subject, failure, setup->result);
    return WORKER_SPENT;
}

static WorkerState run_once(const Case *request, bool *guesses_again) {
    Result *result = &watch()->result;
    Setup setup = {.request = *request, .result = result};
    if (!set_up(&setup))
        return setup.needs_new_worker ? WORKER_RETRY : WORKER_FIT;
    Workbench *bench = setup.bench;
    Subject *subject = &setup.subject;
    const bool leaks = setup.compiled && setup.compiled->leaks;
    const Screening screening = screen(bench, subject, result);
    Trial trial = {.outcome = TRIAL_PASSED};
    if (screening == SCREENING_PASSED && is_worth_timing(&setup))
        trial = measure(bench, subject->runner, result);
    if (screening == SCREENING_FAILED || trial.outcome != TRIAL_PASSED) {
        const PythonReview review =
            is_python(request) ? python_review(request, subject, result) : PYTHON_AT_FAULT;
        *guesses_again = review == PYTHON_GUESS_AGAIN;
        return review == PYTHON_AT_FAULT
                   ? report_failure(&setup, screening == SCREENING_FAILED ? NULL : &trial)
                   : WORKER_FIT;
    }
    watch()->resumable = false;
    if (is_program(&setup))
        program_conclude(request, result);
    if (is_python(request))
        python_conclude(result);
    if (request->explain && status_has_speed(result->status))
        explain(bench, subject, result);
    // The workbench owns the baseline.
    if (subject->runner != bench->baseline && !machine_is_vacated())
        subject_close(subject);
    return leaks ? WORKER_SPENT : WORKER_FIT;
}

WorkerState bench_run(const Case *request) {
    if (is_python(request) && !python_can_import(request))
        return WORKER_RETRY;
    for (;;) {
        bool guesses_again = false;
        const WorkerState state = run_once(request, &guesses_again);
        if (!guesses_again)
            return state == WORKER_FIT && machine_is_vacated() ? WORKER_SPENT : state;
    }
}

// A first call compiles and autotunes, which is not to be profiled.
static bool set_up_python_again(Setup *setup, Blob attachment) {
    return find_machine(setup) && python_resume(&setup->machine->device, attachment, &setup->why) &&
           open_subject(setup) &&
           trial_call(setup->bench, setup->subject.runner, setup->bench->sets[0]).outcome ==
               TRIAL_PASSED;
}

// Only a program or a Python function has an attachment.
static bool set_up_again(Setup *setup, Blob attachment) {
    if (is_python(&setup->request))
        return set_up_python_again(setup, attachment);
    if (!find_machine(setup) || !compile(setup, attachment.size > 0))
        return false;
    if (!is_program(setup))
        return open_subject(setup);
    setup->bench = program_reopen(setup->machine, &setup->request, setup->compiled, attachment,
                                  &setup->subject, &setup->why);
    return setup->bench;
}

int bench_launch_once(const char *replay_path) {
    Replay replay;
    Blob attachment;
    Result result = result_blank();
    Setup setup = {.result = &result, .why.text = "--launch-once is for gemmbench's own use"};
    if (replay_load(replay_path, &replay, &attachment)) {
        setup.request = replay.request;
        if (set_up_again(&setup, attachment))
            return !replay_call(&replay, setup.bench, &setup.subject);
    }
    notice("%s", setup.why.text);
    return 1;
}

void bench_suit_libraries(const char *path, char *const *argv) {
    if (python_is_file(path))
        python_adopt_newer_cuda(argv);
}

const char *bench_load_cublas(void) {
    return gpu_load_cublas();
}

bool bench_runs_on_cpu(const char *path) {
    return python_is_file(path) ? python_runs_on_cpu(path) : language_of(path) != LANGUAGE_CUDA;
}

int bench_tiles(const Case *request, const Device *device, Tile tiles[TILE_CHOICE_LIMIT]) {
    // A user's kernel may be right at one tile only, unless a macro of it follows the tile.
    static const Tile squares[] = {{8, 8, 0}, {16, 16, 0}, {32, 32, 0}};
    if (request->is_user_kernel && strstr(request->defines, "GB_TILE_") && !request->launch.block.x)
        return copy_tiles(squares, COUNT_OF(squares), tiles, TILE_CHOICE_LIMIT);
    tiles[0] = (Tile){0};
    const int count =
        request->is_user_kernel ? 0 : builtin_tiles(request, device, tiles, TILE_CHOICE_LIMIT);
    return MAX(count, 1);
}

uint64_t bench_source_hash(const Case *request) {
    if (request->is_user_kernel)
        return is_python(request) ? python_source_hash(request->kernel) : user_source_hash(request);
    static uint64_t built_in;
    if (!built_in)
        built_in = embedded_hash();
    return built_in;
}
