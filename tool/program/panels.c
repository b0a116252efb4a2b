// Launches that are given one place in C and different parts of A each add their own terms to it.
#include "tool/program/host.h"

static uint64_t pointer_into(const Traffic *traffic, int launch) {
    const char *parameters = traffic->recording->events[launch].bytes;
    for (uint64_t word = 0; next_word(&parameters, &word);)
        if (array_offset(traffic->recording, traffic->array, launch, word) != NONE)
            return word;
    return 0;
}

// The value of that step's parameter, or 1 if it has none.
static double beta_of(const Pipeline *pipeline, int step) {
    for (int i = 0; i < pipeline->numbers.count; i++) {
        const Number *number = &LIST_AT(&pipeline->numbers, Number, i);
        if (number->step == step && mentions(number->name, TOPIC_BETA))
            return number->value;
    }
    return 1;
}

void judge_panels(const Traffic *a, const Traffic *c, Findings *findings) {
    const Pipeline *pipeline = c->pipeline;
    if (pipeline->steps.count == 1 || c->reading->problem.beta == 0)
        return;
    const bool has_atomics = code_mentions(pipeline->program->source, TOPIC_ATOMICS);
    for (int i = 1; i < pipeline->steps.count && !findings->has_root; i++) {
        const int earlier = pipeline_step(pipeline, i - 1)->launch,
                  later = pipeline_step(pipeline, i)->launch;
        if (earlier > later || !pointer_into(c, later) ||
            pointer_into(c, earlier) != pointer_into(c, later) ||
            pointer_into(a, earlier) == pointer_into(a, later))
            continue;
        if (!has_atomics && !happens_before(c->recording, earlier, later)) {
            note_evidence(
                findings, FAULT_RACE,
                "launches on different streams add to the same elements of %s, without atomics",
                c->name);
            blame(findings, FAULT_RACE, &c->recording->events[later]);
        } else if (c->reading->agreement < 1 && beta_of(pipeline, i) != 1 &&
                   pointer_into(a, earlier) && pointer_into(a, later)) {
            note_evidence(findings, FAULT_SCALING,
                          "a later part of K is launched with a beta of %g, which also scales "
                          "the terms that %s already holds",
                          beta_of(pipeline, i), c->name);
            note_cause(findings, FAULT_SCALING, "every launch but the first needs a beta of 1");
            blame(findings, FAULT_SCALING, &c->recording->events[later]);
        }
    }
}
