// The faults that CUDA itself reported, and pointers and allocations that cannot be right.
#include "tool/program/host.h"

#include "tool/program/source.h"
#include "tool/user/launches.h"

#include <inttypes.h>
#include <signal.h>

void blame(Findings *findings, Fault fault, const Event *event) {
    if (!*findings->of[fault].place && *event->place)
        TEXT_SET(findings->of[fault].place, "%s at %s",
                 *event->call                  ? event->call
                 : event->kind == EVENT_LAUNCH ? "the launch"
                                               : "the host's access",
                 event->place);
    if (!findings->has_root)
        note_root(findings, fault);
}

// After it, every call fails.
static int first_crash(const Recording *recording) {
    int i = 0;
    while (i < recording->count && (recording->events[i].kind != EVENT_END ||
                                    !recording->events[i].error || recording->events[i].value))
        i++;
    return i;
}

static void judge_refusal(const Pipeline *pipeline, const Device *device, Findings *findings) {
    const Recording *recording = &pipeline->program->recording;
    const int refused = pipeline_refusal(pipeline);
    if (refused == NONE)
        return;
    const Event *launch = &recording->events[refused];
    const UserLaunch how = {
        .block = launch_block(launch), .grid = launch_grid(launch), .shared_bytes = launch->shared};
    Reason why;
    if (!how.grid.x || !how.grid.y || !how.grid.z) {
        refuse(&why, "its grid is %ux%ux%u, and so has no blocks", how.grid.x, how.grid.y,
               how.grid.z);
        note_cause(findings, FAULT_LAUNCH, "a size divided by the block's and rounded down");
    } else if (launch_within_limits(&how,
                                    launch->thread_limit ? (int)launch->thread_limit : INT32_MAX,
                                    (int)launch->registers, launch->static_shared, device, &why)) {
        if (launch->shared > launch->allowed_shared)
            refuse(&why,
                   "it asks for %" PRIu64 " bytes of dynamic shared memory, which "
                   "cudaFuncSetAttribute() must first allow",
                   launch->shared);
        else
            refuse(&why, "%s",
                   gpu_error_text(recording->events[launch_end(recording, refused)].error));
    }
    note_evidence(findings, FAULT_LAUNCH, "the launch is refused, so the kernel never runs: %s",
                  why.text);
    blame(findings, FAULT_LAUNCH, launch);
}

static void judge_shared_memory(const Pipeline *pipeline, const Conclusion *conclusion,
                                Findings *findings) {
    const Recording *recording = &pipeline->program->recording;
    const Step *step = pipeline_step(pipeline, pipeline->main);
    const Event *end = &recording->events[launch_end(recording, step->first)];
    if (!step->kernel->has_dynamic_shared || pipeline_launch(pipeline)->shared ||
        findings->has_root || (!end->error && conclusion->fit != FIT_MEANT))
        return;
    note_evidence(findings, FAULT_LAUNCH,
                  "the kernel has an extern __shared__ array, which the launch gives no room");
    note_cause(findings, FAULT_LAUNCH, "its size in bytes is the third number between <<< and >>>");
    blame(findings, FAULT_LAUNCH, pipeline_launch(pipeline));
}

static void judge_stray(const Pipeline *pipeline, Findings *findings) {
    const Recording *recording = &pipeline->program->recording;
    const Stray *stray = &pipeline->stray;
    if (!pipeline_has_stray(pipeline))
        return;
    const int freed = recording_freed(recording, stray->launch, stray->address);
    if (freed != NONE) {
        note_evidence(findings, FAULT_TRANSFER,
                      "%s points to memory that was freed before the launch", stray->name);
    } else if (!stray->address) {
        note_evidence(findings, FAULT_TRANSFER, "%s is a null pointer", stray->name);
        note_cause(findings, FAULT_TRANSFER,
                   "its cudaMalloc() is missing, has failed, or filled in a copy of the pointer");
    } else if (stray->is_nested) {
        note_evidence(findings, FAULT_TRANSFER,
                      "%s is reached through a table or a struct on the GPU, whose pointers do not "
                      "point into the GPU's memory",
                      stray->name);
        note_cause(findings, FAULT_TRANSFER,
                   "host pointers were copied as they were; each needs device memory of its own");
    } else {
        note_evidence(findings, FAULT_TRANSFER, "%s does not point into the GPU's memory",
                      stray->name);
        note_cause(
            findings, FAULT_TRANSFER,
            "the kernel is given the host's array, or a pointer that cudaMalloc() never set");
    }
    blame(findings, FAULT_TRANSFER, &recording->events[freed == NONE ? stray->launch : freed]);
}

static void judge_allocations(const Pipeline *pipeline, const Reading *reading,
                              Findings *findings) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Array *array = &pipeline->arrays[reading->places[operand].array];
        const Matrix matrix = reading_matrix(reading, operand);
        const int64_t needed = reading_end(reading, operand) * array->type.bytes;
        if (needed <= (int64_t)array->bytes)
            continue;
        note_evidence(findings, FAULT_OUT_OF_BOUNDS,
                      "%c (%s) is %" PRId64 "x%" PRId64 " and needs %" PRId64 " bytes, but has %zu",
                      'A' + operand, array->name, matrix.rows, matrix.columns, needed,
                      array->bytes);
        if (!*findings->of[FAULT_OUT_OF_BOUNDS].cause)
            note_cause(findings, FAULT_OUT_OF_BOUNDS, "%s",
                       needed == (int64_t)array->bytes * array->type.bytes
                           ? "the allocation counts elements, not bytes: it lacks its sizeof"
                           : "it is allocated with the size of another matrix or type");
        blame(findings, FAULT_OUT_OF_BOUNDS,
              &pipeline->program->recording.events[array_allocation(array)]);
    }
}

static bool overruns(const Recording *recording, int number, uint64_t address, uint64_t pitch) {
    const Event *event = &recording->events[number];
    const int allocation = recording_allocation(recording, number, address);
    return allocation != NONE && recording_allocation(recording, number,
                                                      address + (event->rows - 1) * pitch +
                                                          event->width - 1) != allocation;
}

static bool is_device_memory(const Recording *recording, int number, uint64_t address) {
    const int allocation = recording_allocation(recording, number, address);
    return allocation != NONE && recording->events[allocation].memory == MEMORY_DEVICE;
}

// NULL if the direction is the true one.
static const char *misdirection(const Recording *recording, int number) {
    const Event *copy = &recording->events[number];
    const bool says_to = copy->value == COPY_TO_DEVICE || copy->value == COPY_ON_DEVICE;
    const bool says_from = copy->value == COPY_TO_HOST || copy->value == COPY_ON_DEVICE;
    if (copy->kind != EVENT_COPY || copy->value == COPY_ANYWHERE)
        return NULL;
    if (!says_to && is_device_memory(recording, number, copy->to))
        return "its direction says that it goes to the host, but its first argument is on the GPU";
    if (!says_from && is_device_memory(recording, number, copy->from))
        return "its direction says that it comes from the host, but its source is on the GPU";
    if (copy->error && says_to && recording_allocation(recording, number, copy->to) == NONE)
        return "its destination is not in the GPU's memory";
    if (copy->error && says_from && recording_allocation(recording, number, copy->from) == NONE)
        return "its source is not in the GPU's memory";
    return NULL;
}

static const char *failure_cause(const Recording *recording, int number) {
    const Event *event = &recording->events[number];
    if (recording_freed(recording, number, event->to) != NONE ||
        recording_freed(recording, number, event->from) != NONE)
        return "its memory has already been freed";
    if ((event->to_pitch && event->to_pitch < event->width) ||
        (event->from_pitch && event->from_pitch < event->width))
        return "a pitch is less than the width; both are in bytes";
    if (overruns(recording, number, event->to, event->to_pitch) ||
        overruns(recording, number, event->from, event->from_pitch))
        return "it is larger than the allocation";
    return misdirection(recording, number);
}

static void note_overrun(const Event *copy, Findings *findings) {
    note_evidence(findings, FAULT_TRANSFER,
                  "a %s() of %" PRIu64 " bytes overruns the host's array, which has %" PRIu64,
                  copy->call, copy->width * copy->rows, copy->extent);
    note_cause(findings, FAULT_TRANSFER, "%s",
               copy->extent == sizeof(void *)
                   ? "it is given the address of a pointer or a vector, not of the elements"
               : copy->rows > 1
                   ? "the host's pitch is wrong, or its rows were allocated one by one"
                   : "its rows were allocated one by one and do not follow each other, "
                     "or its size is wrong");
    blame(findings, FAULT_TRANSFER, copy);
}

static void judge_calls(const Recording *recording, Findings *findings) {
    for (int i = 0, end = first_crash(recording); i < end; i++) {
        const Event *event = &recording->events[i];
        if (event->kind == EVENT_COPY && event->extent &&
            event->extent < host_side(recording, i).span && !misdirection(recording, i)) {
            note_overrun(event, findings);
            return;
        }
        const char *wrong_way = misdirection(recording, i);
        if ((event->kind != EVENT_COPY && event->kind != EVENT_SET) ||
            (!event->error && !wrong_way))
            continue;
        const char *cause = failure_cause(recording, i);
        note_evidence(findings, FAULT_TRANSFER, "a %s() of %" PRIu64 " bytes %s: %s", event->call,
                      event->width * event->rows, event->error ? "fails" : "is undefined",
                      cause ? cause : gpu_error_text(event->error));
        blame(findings, FAULT_TRANSFER, event);
        return;
    }
}

static void judge_ending(const Program *program, Findings *findings) {
    const Recording *recording = &program->recording;
    const Event *crash = recording_last(recording, EVENT_CRASH);
    const Event *ending = recording_last(recording, EVENT_EXIT);
    if (crash && is_device_memory(recording, (int)(crash - recording->events), crash->to)) {
        note_evidence(findings, FAULT_TRANSFER,
                      "the host uses a device pointer itself, and crashes");
        note_cause(findings, FAULT_TRANSFER, "memory from cudaMalloc() is reached only by a copy");
        blame(findings, FAULT_TRANSFER, crash);
    } else if (ending && ending->value == ENDING_KILLED && ending->error != SIGFPE &&
               ending->error != SIGKILL && !mentions(program->source, TOPIC_READS_INPUT)) {
        note_evidence(findings, FAULT_OUT_OF_BOUNDS, "the host's own code dies of signal %d (%s)",
                      (int)ending->error, strsignal((int)ending->error));
        note_cause(findings, FAULT_OUT_OF_BOUNDS,
                   "a host array that is too small for its loop or its copy, or too large for the "
                   "stack");
        blame(findings, FAULT_OUT_OF_BOUNDS, crash ? crash : ending);
    }
}

void judge_host_alone(const Program *program, Findings *findings) {
    const Recording *recording = &program->recording;
    judge_calls(recording, findings);
    const Event *copy = recording_last(recording, EVENT_COPY);
    const int number = copy ? (int)(copy - recording->events) : NONE;
    if (copy && !findings->has_root && is_download(recording, number) &&
        !recording_last(recording, EVENT_LAUNCH) && !recording_last(recording, EVENT_GRAPH) &&
        !is_ever_used(recording, recording_allocation(recording, number, copy->from))) {
        note_evidence(findings, FAULT_LAUNCH,
                      "a result is copied back, but no kernel has been launched");
        blame(findings, FAULT_LAUNCH, copy);
    }
    if (!findings->has_root)
        judge_ending(program, findings);
}

static bool exchanges_scales(const Pipeline *pipeline) {
    const Program *program = pipeline->program;
    const Signature *kernel = pipeline_kernel(pipeline);
    int exchanged = 0;
    for (const Field *field = kernel->fields; field < kernel->fields + kernel->field_count;
         field++) {
        const Expression given = call_argument(program->source, &program->recording,
                                               pipeline_launch(pipeline), field->parameter);
        exchanged += (mentions(field->name, TOPIC_ALPHA) && mentions(given.text, TOPIC_BETA)) ||
                     (mentions(field->name, TOPIC_BETA) && mentions(given.text, TOPIC_ALPHA));
    }
    return exchanged == 2;
}

// What its replay cannot show, since that has memory of its own.
static void judge_own_run(const Pipeline *pipeline, const Conclusion *conclusion,
                          Findings *findings) {
    const Recording *recording = &pipeline->program->recording;
    const Reading *reading = &conclusion->reading;
    const Array *c = &pipeline->arrays[reading->places[OPERAND_C].array];
    const int crash = first_crash(recording);
    for (Operand operand = OPERAND_A; operand <= OPERAND_B && reading->problem.op == OP_GEMM;
         operand++) {
        const Array *input = &pipeline->arrays[reading->places[operand].array];
        if (input != c && array_address(input, 0) == array_address(c, 0)) {
            note_evidence(
                findings, FAULT_RACE,
                "%s and %s are the same memory, so threads overwrite what others have yet "
                "to read",
                c->name, input->name);
            blame(findings, FAULT_RACE, pipeline_launch(pipeline));
        }
    }
    if (conclusion->fit == FIT_AGREES && crash < recording->count &&
        crash <= launch_end(recording, pipeline_last_launch(pipeline)) && !findings->has_root) {
        note_evidence(findings, FAULT_OUT_OF_BOUNDS, "it crashes in the program's own run: %s",
                      gpu_error_text(recording->events[crash].error));
        blame(findings, FAULT_OUT_OF_BOUNDS, pipeline_launch(pipeline));
    }
    if (conclusion->loses_bits) {
        note_evidence(findings, FAULT_PRECISION,
                      "it is right on small integers, but wrong on large ones whose results still "
                      "fit the %d bits of C",
                      8 * c->type.bytes);
        note_cause(
            findings, FAULT_PRECISION,
            "a sum, a product or a tile of a narrower type; cast a factor before multiplying");
        blame(findings, FAULT_PRECISION, pipeline_launch(pipeline));
    }
    if (reading->problem.alpha == 0 || exchanges_scales(pipeline)) {
        note_evidence(
            findings, FAULT_SCALING, "%s",
            reading->problem.alpha == 0
                ? "alpha is 0, so the product is thrown away"
                : "the kernel's alpha is given the host's beta, and its beta the host's alpha");
        note_cause(findings, FAULT_SCALING, "alpha and beta are passed in each other's places");
        blame(findings, FAULT_SCALING, pipeline_launch(pipeline));
    }
}

void judge_host(const Pipeline *pipeline, const Conclusion *conclusion, const Device *device,
                Findings *findings) {
    const bool is_read = conclusion->fit >= FIT_MEANT && !conclusion->resizing.grid.x;
    judge_refusal(pipeline, device, findings);
    judge_stray(pipeline, findings);
    judge_shared_memory(pipeline, conclusion, findings);
    if (is_read)
        judge_allocations(pipeline, &conclusion->reading, findings);
    if (!found(findings, FAULT_TRANSFER))
        judge_calls(&pipeline->program->recording, findings);
    if (is_read && !findings->has_root)
        judge_transfers(pipeline, conclusion, findings);
    if (is_read && !findings->has_root)
        judge_own_run(pipeline, conclusion, findings);
    if (!findings->has_root && conclusion->fit != FIT_MEANT)
        judge_ending(pipeline->program, findings);
}
