#include "tool/python/python.h"

#include "lib/base/kinds.h"
#include "tool/base/watch.h"
#include "tool/diagnose/checkpoint.h"
#include "tool/diagnose/survey.h"
#include "tool/python/gpu/cuda.h"
#include "tool/python/interpreter.h"
#include "tool/python/runner.h"

// All that it takes to call the function in the same way again.
typedef struct {
    Case asked;
    int guess;
} Choice;

static char imported[sizeof((Case){0}.kernel)];
static Choice choice;
static Message guess;    // as the adapter gave it
static bool is_guessing; // the adapter has the case open, and has asked for another guess

bool python_can_import(const Case *request) {
    return !*imported || !strcmp(imported, request->kernel);
}

static bool layout_is_open(const Case *request) {
    return !request->stated.layout && !request->stated.storage && !request->stated.order &&
           !*request->input_paths[OPERAND_A] && !*request->input_paths[OPERAND_B] &&
           request->problem.op == OP_GEMM;
}

static void describe_case(Message *message, const Case *request, const Device *device) {
    const Problem *problem = &request->problem;
    const bool has_out = problem->out != type_info(problem->type)->out;
    message_add(message, "path=%s", request->kernel);
    message_add(message, "entry=%s", request->entry);
    message_add(message, "part=%d", request->part);
    message_add(message, "defines=%s", request->defines);
    message_add(message, "tile=%d %d %d", request->tile.m, request->tile.n, request->tile.k);
    message_add(message, "is_tuned=%d", request->round != ROUND_NONE);
    message_add(message, "device=%d", request->device);
    message_add(message, "stream=%ju", device->is_gpu ? (uintmax_t)gpu_stream_handle() : 0);
    message_add(message, "type=%s", type_name(problem->type));
    message_add(message, "stated=%s %s %s %s",
                request->stated.type || problem->type != TYPE_F32 ? "type" : "",
                has_out ? "out" : "", layout_is_open(request) ? "" : "layout",
                size_is_open(request) ? "" : "size");
    message_add(message, "due=%s %s %s %s %s %s", problem->groups ? "offs" : "",
                problem->scaling ? "scale_a scale_b" : "", problem->epilogue ? "bias" : "",
                problem->alpha != 1 || problem->alpha_imag != 0 ? "alpha" : "",
                (problem->beta != 0 && problem->beta != 1) || problem->beta_imag != 0 ? "beta" : "",
                problem_reads_c(problem) ? "c" : "");
    message_add(message, "is_plain=%d",
                problem->op == OP_GEMM && !problem->epilogue && !problem->groups &&
                    !problem->scaling);
}

static void adopt_guess(Case *request) {
    Problem *problem = &request->problem;
    for (Type type = 0; type < TYPE_COUNT; type++)
        if (type != problem->type && !strcmp(type_name(type), message_text(&guess, "type"))) {
            problem->type = type;
            problem->out = type_info(type)->out;
        }
    if (message_number(&guess, "other_out"))
        problem->out = type_info(problem->type)->other_out;
    if (layout_is_open(request)) {
        problem->a_transposed = message_number(&guess, "a_transposed");
        problem->b_transposed = message_number(&guess, "b_transposed");
    }
    if (!request->stated.batch && !request->stated.storage && !problem_kinds(problem))
        problem->batch = MAX(problem->batch, message_number(&guess, "batch"));
    if (size_is_open(request) && message_number(&guess, "m")) {
        problem->m = message_number(&guess, "m");
        problem->n = message_number(&guess, "n");
        problem->k = message_number(&guess, "k");
    }
    request->stated.size |= message_number(&guess, "one_size") != 0;
}

static bool open_choice(const Device *device, Reason *why) {
    const Case *request = &choice.asked;
    Message message = {0};
    describe_case(&message, request, device);
    message_add(&message, "guess=%d", choice.guess);
    message_add(&message, "again=%d", is_guessing);
    is_guessing = false;
    guess.size = 0;
    if (!interpreter_start(why))
        return false;
    TEXT_SET(imported, "%s", request->kernel);
    watch_arm(request->timeout + PYTHON_COMPILE_SECONDS, 1);
    const bool opened = interpreter_ask("open_subject", &message, &guess, why);
    watch_disarm();
    return opened;
}

bool python_settle(Case *request, const Device *device, Result *result, Reason *why) {
    choice = (Choice){*request, checkpoint()->guess};
    const bool opened = open_choice(device, why);
    result->parts = (int)message_number(&guess, "parts");
    if (strcmp(request->entry, message_text(&guess, "entry")) != 0)
        TEXT_SET(result->entry, "%s", message_text(&guess, "entry"));
    if (!opened)
        return false;
    adopt_guess(request);
    result->restated = true;
    result->problem = request->problem;
    return true;
}

bool python_resume(const Device *device, Blob attachment, Reason *why) {
    memcpy(&choice, attachment.bytes, MIN(attachment.size, sizeof choice));
    return open_choice(device, why);
}

void python_open(const Workbench *bench, Subject *subject) {
    *subject = (Subject){.kind = SUBJECT_PYTHON,
                         .uses_shared = message_number(&guess, "uses_shared"),
                         .problem = bench->request.problem,
                         .launch.tile = bench->request.tile,
                         .is_square = message_number(&guess, "square"),
                         .keeps_size = message_number(&guess, "m"),
                         .attachment = {allocate(sizeof choice), sizeof choice}};
    memcpy(subject->attachment.bytes, &choice, sizeof choice);
    TEXT_SET(subject->remark, "%s", message_text(&guess, "remark"));
    subject->runner = python_runner(subject, bench->machine->device.is_gpu);
    subject->runner->unrecordable = message_number(&guess, "unrecordable");
}

PythonReview python_review(const Case *request, Subject *subject, Result *result) {
    Message review;
    interpreter_ask("review", &(Message){0}, &review, NULL);
    if (*message_text(&review, "guess")) {
        subject_close(subject);
        memset(checkpoint(), 0, sizeof *checkpoint());
        checkpoint()->guess = (int)message_number(&review, "guess");
        is_guessing = true;
        watch()->resumable = false;
        return PYTHON_GUESS_AGAIN;
    }
    // Among settings that are being tuned, those that do not compile are to be expected.
    const char *raised = message_text(&review, "raised");
    if (message_number(&review, "refuses") || (*raised && request->round != ROUND_NONE)) {
        subject_close(subject);
        result->status = STATUS_SKIPPED;
        TEXT_SET(result->detail, "%s", raised);
        watch()->resumable = false;
        return PYTHON_SKIPPED;
    }
    if (*message_text(&review, "remark"))
        TEXT_SET(subject->remark, "%s", message_text(&review, "remark"));
    return PYTHON_AT_FAULT;
}

void python_conclude(Result *result) {
    const char *limits = message_text(&guess, "limits");
    if (*limits && result->status == STATUS_OK)
        TEXT_APPEND(result->limits, "%s%s", *result->limits ? "; " : "", limits);
}
