#include "tool/program/row.h"

#include "tool/base/notice.h"
#include "tool/program/host.h"
#include "tool/program/source.h"
#include "tool/user/launches.h"
#include "tool/user/values.h"

#include <inttypes.h>

void report_findings(const Case *request, const Findings *findings, Result *result) {
    result->status = STATUS_WRONG;
    findings_record(findings, result);
    const char *place = strrchr(findings->of[findings->root].place, ' ');
    if (place)
        TEXT_APPEND(result->detail, " (%s)", place + 1);
    char text[8000];
    TEXT_SET(text, "%s is wrong in its host code", request->kernel);
    if (*result->entry)
        TEXT_APPEND(text, ", around the launch of %s", result->entry);
    findings_describe(findings, text, sizeof text);
    notice("%s", text);
}

bool lacked_input(const Program *program) {
    const Recording *recording = &program->recording;
    bool is_senseless = false;
    for (const Event *event = recording->events; event < recording->events + recording->count;
         event++)
        is_senseless |= (event->kind == EVENT_ALLOCATE && (event->error || !event->width));
    return is_senseless && mentions(program->source, TOPIC_READS_INPUT);
}

static void list_launched(const Program *program, char *text, size_t size) {
    int count = 0;
    for (int i = 0; i < program->compiled->kernel_count; i++) {
        const Signature *kernel = &program->compiled->kernels[i];
        if (program_launches(program, kernel))
            text_append(text, size, "%s%s", count++ ? ", " : "", kernel->name);
    }
}

bool describe_no_product(const Program *program, const Case *request, Result *result) {
    const Event *start = recording_last(&program->recording, EVENT_START);
    const Event *ending = recording_last(&program->recording, EVENT_EXIT);
    char launched[512] = "";
    list_launched(program, launched, sizeof launched);
    Findings findings = {0};
    if (!lacked_input(program))
        judge_host_alone(program, &findings);
    if (start && start->error) {
        TEXT_SET(result->detail, "main() cannot be watched here, for want of %s" ADVICE,
                 start->call);
    } else if (findings.has_root) {
        report_findings(request, &findings, result);
    } else if (lacked_input(program) ||
               (!*launched && mentions(program->source, TOPIC_READS_INPUT))) {
        TEXT_SET(result->detail, "main() needs input, but is run in an empty folder with no stdin; "
                                 "give it arguments after --, with whole paths" ADVICE);
    } else if (*launched) {
        TEXT_SET(result->detail,
                 "main() launches %s, but no product or sum of matrices was found" ADVICE,
                 launched);
    } else if (recording_last(&program->recording, EVENT_GRAPH)) {
        TEXT_SET(result->detail,
                 "main() builds a graph node by node, which is not recorded" ADVICE);
    } else if (!ending || ending->value == ENDING_STOPPED) {
        TEXT_SET(result->detail,
                 "main() was stopped before its first launch; --timeout allows more" ADVICE);
    } else if (ending->error) {
        TEXT_SET(result->detail,
                 "main() ended with status %d before any launch; its arguments follow --" ADVICE,
                 (int)ending->error);
    } else {
        TEXT_SET(result->detail, "main() launches none of its kernels");
        return false;
    }
    return true;
}

void describe_unclear(const Pipeline *pipeline, const Conclusion *conclusion, Result *result) {
    TEXT_SET(result->detail, "%s is launched on", result->entry);
    for (int i = 0; i < pipeline->array_count; i++)
        TEXT_APPEND(result->detail, "%s %s (%" PRId64 " elements)", i ? "," : "",
                    pipeline->arrays[i].name, array_elements(&pipeline->arrays[i]));
    TEXT_APPEND(result->detail, ": %s",
                *conclusion->remark ? conclusion->remark : "no product or sum has those sizes");
    if (!strstr(conclusion->remark, "give --"))
        TEXT_APPEND(result->detail, ADVICE);
}

#define ADD_LIMIT(result, ...)                                                                     \
    (TEXT_APPEND((result)->limits, "%s", *(result)->limits ? "; " : ""),                           \
     TEXT_APPEND((result)->limits, __VA_ARGS__))

void note_limits(const Pipeline *pipeline, const Conclusion *conclusion, Result *result) {
    const Program *program = pipeline->program;
    const Recording *recording = &program->recording;
    const Reading *reading = &conclusion->reading;
    const Array *a = &pipeline->arrays[reading->places[OPERAND_A].array];
    const Array *c = &pipeline->arrays[pipeline->output];
    const Event *ending = recording_last(recording, EVENT_EXIT);
    *result->limits = '\0';
    if (conclusion->needs_round_sizes)
        ADD_LIMIT(result, "sizes as round as its own: it is wrong with each side one less");
    const Signature *kernel = pipeline_kernel(pipeline);
    const Dim block = launch_block(pipeline_launch(pipeline));
    if (!kernel->uses_block_x && !kernel->uses_block_y &&
        (int64_t)block.x * block.y == reading->problem.m * reading->problem.n &&
        block.x * block.y > 1)
        ADD_LIMIT(result, "C up to %d elements: one block has a thread for each", THREAD_LIMIT);
    if (reading->problem.beta != 0 && conclusion->behaviour.beta == NONE)
        ADD_LIMIT(result, "it adds to C, which the host must set");
    else if (conclusion->behaviour.spreads_nan)
        ADD_LIMIT(result, "C holds no NaN or infinity before it");
    note_nearest_types(a->type, c->type, &reading->problem, result->limits, sizeof result->limits);
    for (int i = pipeline_last_launch(pipeline) + 1;
         i < recording->count && !is_download(recording, i); i++) {
        const Signature *later = program_kernel(program, i);
        if (later && !launches_are_alike(&recording->events[i], pipeline_launch(pipeline)) &&
            !launch_points_to(recording, i, array_allocation(a)) &&
            launch_points_to(recording, i, array_allocation(c))) {
            ADD_LIMIT(result, "%s, which follows it, is not judged", later->name);
            break;
        }
    }
    if (!result_is_used(pipeline))
        ADD_LIMIT(result, "the program was not seen to read C");
    if (ending && ending->value == ENDING_STOPPED && kernel_not_launched(program))
        ADD_LIMIT(result, "main() was stopped, and had not launched %s",
                  kernel_not_launched(program)->name);
    if (ending && ending->value == ENDING_FAILED)
        ADD_LIMIT(result, "the program itself reports a failure");
}

void heed_own_check(const Program *program, const Case *request, Result *result) {
    const Event *ending = recording_last(&program->recording, EVENT_EXIT);
    if (!ending || ending->value != ENDING_FAILED || result->status != STATUS_OK ||
        result->parts > 1 || *request->entry || request->stated.layout)
        return;
    const Result measured = *result;
    *result = result_blank();
    result->device = measured.device;
    result->launch = measured.launch;
    result->restated = measured.restated;
    result->problem = measured.problem;
    TEXT_SET(result->detail,
             "%s is right as the program launches it, and no fault is seen in its copies, yet the "
             "program reports a failure: its check is too strict or wrong, or the host's arrays do "
             "not have the kernel's type and layout; -k FILE:%s times the kernel all the same",
             measured.entry, measured.entry);
    memcpy(result->entry, measured.entry, sizeof result->entry);
}
