#include "tool/program/study.h"

#include "lib/base/hash.h"
#include "tool/base/watch.h"
#include "tool/program/host.h"

#define PROBE_SECONDS 6.0

Part part_of(const int *launches, int count) {
    Part part = {0};
    for (int i = 0; i < count; i++)
        LIST_ADD(&part.launches, int) = launches[i];
    return part;
}

Pipeline part_pipeline(const Program *program, const Part *part) {
    return pipeline_create(program, part->launches.items, part->launches.count, part->main);
}

bool host_is_at_fault(const Surveyor *surveyor, const Pipeline *pipeline,
                      const Conclusion *conclusion) {
    Findings findings = {0};
    judge_host(pipeline, conclusion, &surveyor->machine->device, &findings);
    return findings.has_root;
}

// It would only hang again, or crash again for a reason that is already known.
static bool needs_no_replay(const Surveyor *surveyor, const Pipeline *pipeline,
                            const Conclusion *conclusion) {
    const Recording *recording = &pipeline->program->recording;
    const int end = launch_end(recording, pipeline_step(pipeline, pipeline->main)->first);
    return end == recording->count ||
           (recording->events[end].error && host_is_at_fault(surveyor, pipeline, conclusion));
}

static bool has_room(const Machine *machine, const Pipeline *pipeline) {
    double bytes = 0;
    for (int i = 0; i < pipeline->array_count; i++)
        bytes += (double)pipeline->arrays[i].bytes +
                 fmin(8.0 * (double)pipeline->arrays[i].bytes, 0x1p29);
    return bytes < 0.8 * (double)machine->free_bytes();
}

static Conclusion experiment(const Surveyor *surveyor, const Pipeline *pipeline, bool sweep,
                             Conclusion *fallback) {
    const Case *request = surveyor->request;
    const bool was_resumable = watch()->resumable;
    *fallback = conclude(pipeline, NULL, request, sweep);
    if (needs_no_replay(surveyor, pipeline, fallback) || !has_room(surveyor->machine, pipeline))
        return *fallback;
    watch()->resumable = surveyor->studies->is_probing = true;
    Probe probe = probe_open(pipeline, surveyor->machine, surveyor->module,
                             request->timeout > 0 ? request->timeout : PROBE_SECONDS);
    Conclusion conclusion = *fallback = conclude(pipeline, &probe, request, sweep);
    if (conclusion.fit == FIT_AGREES)
        try_unequal_sides(&probe, &conclusion);
    if (conclusion.fit == FIT_AGREES && has_round_sizes(pipeline, &conclusion.reading)) {
        // It may well crash.
        fallback->needs_round_sizes = true;
        conclusion.needs_round_sizes = !takes_odd_sizes(&probe, &conclusion.reading);
    }
    if (conclusion.fit == FIT_AGREES)
        conclusion.loses_bits = probe_loses_bits(&probe, &conclusion.reading);
    probe_close(&probe);
    watch()->resumable = was_resumable;
    surveyor->studies->is_probing = false;
    return conclusion;
}

Fit study(const Surveyor *surveyor, Part *part, bool sweep) {
    Studies *studies = surveyor->studies;
    const uint64_t key =
        hash_bytes(HASH_START + sweep, part->launches.items, part->launches.count * sizeof(int));
    int at = 0;
    while (at < studies->count && studies->list[at].key != key)
        at++;
    part->conclusion = (Conclusion){0};
    if (at == STUDY_LIMIT)
        return FIT_NONE;
    if (at == studies->count) {
        Pipeline pipeline = part_pipeline(surveyor->program, part);
        studies->list[at].key = key;
        studies->list[at].conclusion = part->conclusion;
        studies->count++;
        if (pipeline.output != NONE && !pipeline_has_stray(&pipeline))
            studies->list[at].conclusion =
                experiment(surveyor, &pipeline, sweep, &studies->list[at].conclusion);
        pipeline_free(&pipeline);
    }
    part->conclusion = studies->list[at].conclusion;
    return part->conclusion.fit;
}
