// Whether the copies go to and from the right arrays of the host, and the whole of them.
#include "tool/program/host.h"

#include <inttypes.h>

#define SAMPLES 256

// The copies that bring an input, or take the result.
static const List *copies_of(const Traffic *traffic) {
    return traffic->operand == OPERAND_C ? &traffic->reads : &traffic->writes;
}

// As in cudaMemcpy(d_b, h_a, ...). Only the names show it.
static void judge_sources(const Traffic *a, const Traffic *b, Findings *findings) {
    const char *source = a->pipeline->program->source;
    if (a->writes.count != 1 || b->writes.count != 1 || findings->has_root)
        return;
    const Event *copies[] = {traffic_event(a, &a->writes, 0), traffic_event(b, &b->writes, 0)};
    Expression to[2], from[2];
    for (int i = 0; i < 2; i++) {
        to[i] = call_argument(source, a->recording, copies[i], 0);
        from[i] = traffic_host_name(a, copies[i]);
    }
    const int order = order_of_names(to[0].text, to[1].text);
    if (!order)
        return;
    bool is_amiss = order * order_of_names(from[0].text, from[1].text) < 0 &&
                    !mentions(source, TOPIC_COLUMN_MAJOR);
    // One host array serves for both, though there is another whose name fits.
    if (*from[0].text && !strcmp(from[0].text, from[1].text))
        is_amiss = has_sibling(source, from[0].text);
    if (!is_amiss)
        return;
    note_evidence(findings, FAULT_TRANSFER, "%s is copied from %s, and %s from %s", to[0].text,
                  from[0].text, to[1].text, from[1].text);
    blame(findings, FAULT_TRANSFER, copies[1]);
}

// As in cudaMemcpy(h_a, d_c, ...), in a program that has an h_c and never fills it.
static void judge_destination(const Traffic *input, const Traffic *c, Findings *findings) {
    if (input->writes.count != 1 || c->reads.count != 1 || input->array == c->array ||
        findings->has_root)
        return;
    const Event *upload = traffic_event(input, &input->writes, 0),
                *download = traffic_event(c, &c->reads, 0);
    const Expression name = traffic_host_name(c, download);
    int downloads = 0;
    for (int i = 0; i < c->recording->count; i++)
        downloads += is_download(c->recording, i);
    if (download->to != upload->from || downloads > 1 ||
        !has_result_for(c->pipeline->program->source, name.text))
        return;
    note_evidence(findings, FAULT_TRANSFER, "%s is copied back into %s, the host's array for %s",
                  c->name, name.text, input->name);
    blame(findings, FAULT_TRANSFER, download);
}

// The host's rows lie side by side, unless it has padded them on purpose.
static void judge_host_pitch(const Traffic *traffic, Findings *findings) {
    const List *list = copies_of(traffic);
    for (int i = 0; i < list->count && !findings->has_root; i++) {
        const Event *copy = traffic_event(traffic, list, i);
        if (copy->kind != EVENT_COPY || copy->value == COPY_ON_DEVICE ||
            copy->to_pitch != copy->from_pitch || copy->to_pitch <= copy->width ||
            !traffic->recording->events[array_allocation(traffic->array)].to_pitch)
            continue;
        note_evidence(findings, FAULT_TRANSFER,
                      "the copy of %s takes the GPU's pitch, %" PRIu64
                      " bytes, for the host's rows of %" PRIu64,
                      traffic->name, copy->to_pitch, copy->width);
        blame(findings, FAULT_TRANSFER, copy);
    }
}

// Integers that are narrower than the host's, or that stand for halves or tf32, may be packed on
// purpose.
static bool types_clash(const Traffic *traffic, const char *host, const char *device) {
    const ValueType type = traffic->array->type;
    const bool may_be_bits =
        type.kind == VALUE_INTEGER && (type.bytes < 4 || strstr(host, "16") ||
                                       mentions(traffic->pipeline->program->source, TOPIC_TF32));
    return *host && strcmp(host, device) != 0 && !may_be_bits && !traffic->array->is_untyped;
}

static void judge_type(const Traffic *traffic, const List *copies, Findings *findings) {
    const ValueType type = traffic->array->type;
    char device[16];
    if (type.kind == VALUE_INTEGER)
        TEXT_SET(device, "i%d", 8 * type.bytes);
    else
        TEXT_SET(device, "%s", type_name(type.type));
    for (int i = 0; i < copies->count && !findings->has_root; i++) {
        const Event *copy = traffic_event(traffic, copies, i);
        const int number = LIST_AT(copies, int, i);
        const HostSide side = host_side(traffic->recording, number);
        // An allocation for several arrays may be copied under the type of the first.
        if (!side.span || !types_clash(traffic, copy->element, device) ||
            array_offset(traffic->recording, traffic->array, number,
                         side.is_source ? copy->to : copy->from) == NONE)
            continue;
        note_evidence(findings, FAULT_TRANSFER,
                      "the kernel takes %s as %s, but the host's array is %s", traffic->name,
                      device, copy->element);
        note_cause(findings, FAULT_TRANSFER,
                   "a copy moves bytes and converts nothing: give both the same type");
        blame(findings, FAULT_TRANSFER, copy);
    }
}

// All that is copied in one direction to or from one array of the host.
typedef struct {
    const Event *last;             // NULL if the array is not known
    uint64_t bytes, copied;        // the second counts a repeated copy each time
    bool host_moves, device_moves; // from one copy to another
    int missed, missed_at_end;     // of its samples
} Coverage;

static bool is_copied(const Recording *recording, bool is_source, uint64_t address) {
    for (int i = 0; i < recording->count; i++) {
        const Event *copy = &recording->events[i];
        if (copy->kind == EVENT_COPY && (is_source ? event_reads : event_writes)(copy, address))
            return true;
    }
    return false;
}

static Coverage coverage_of(const Traffic *traffic) {
    const Recording *recording = traffic->recording;
    const List *copies = copies_of(traffic);
    const HostSide own = copies->count
                             ? host_side(recording, LIST_AT(copies, int, copies->count - 1))
                             : (HostSide){0};
    Coverage coverage = {0};
    uint64_t start = own.address;
    for (int i = 0; i < recording->count && own.span; i++) {
        const HostSide side = host_side(recording, i);
        if (side.span && side.address <= start &&
            own.address - side.address < recording->events[i].extent) {
            start = side.address;
            coverage.bytes = recording->events[i].extent;
        }
    }
    for (int i = 0; i < recording->count && coverage.bytes; i++) {
        const HostSide side = host_side(recording, i);
        const Event *copy = &recording->events[i], *last = coverage.last ? coverage.last : copy;
        if (!side.span || side.is_source != own.is_source || side.address - start >= coverage.bytes)
            continue;
        *(own.is_source ? &coverage.host_moves : &coverage.device_moves) |=
            copy->from != last->from;
        *(own.is_source ? &coverage.device_moves : &coverage.host_moves) |= copy->to != last->to;
        coverage.copied += copy->rows * copy->width;
        coverage.last = copy;
    }
    for (int i = 0; i < SAMPLES && (coverage.last && coverage.copied > own.span); i++) {
        const bool misses =
            !is_copied(recording, own.is_source, start + (coverage.bytes - 1) * i / (SAMPLES - 1));
        coverage.missed += misses;
        coverage.missed_at_end = misses ? coverage.missed_at_end + 1 : 0;
    }
    return coverage;
}

static bool stops_short(Coverage coverage) {
    return coverage.host_moves && coverage.missed && coverage.missed == coverage.missed_at_end &&
           coverage.missed < SAMPLES / 3;
}

static bool takes_turns(Coverage coverage) {
    return coverage.host_moves && !coverage.device_moves;
}

static bool repeats_one_launch(const Pipeline *pipeline) {
    const Recording *recording = &pipeline->program->recording;
    const Event *own = pipeline_launch(pipeline);
    int launches = 0, alike = 0;
    for (int i = 0; i < recording->count; i++) {
        launches += recording->events[i].kind == EVENT_LAUNCH;
        alike += launches_are_alike(&recording->events[i], own);
    }
    return alike > 1 && alike == launches;
}

// A product that is done piece by piece must move along the host's arrays, to their ends.
static void judge_pieces(const Traffic all[OPERAND_COUNT], Findings *findings) {
    Coverage of[OPERAND_COUNT];
    bool some_host_moves = false;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        of[operand] = coverage_of(&all[operand]);
        some_host_moves |= of[operand].host_moves;
    }
    for (Operand operand = 0; operand < OPERAND_COUNT && !findings->has_root; operand++) {
        const Coverage coverage = of[operand];
        const bool is_resident =
            coverage.device_moves && (int64_t)coverage.bytes == all[operand].bytes;
        if (!coverage.missed || coverage.copied % coverage.bytes != 0 ||
            !(some_host_moves || is_resident))
            continue;
        note_evidence(findings, FAULT_TRANSFER,
                      "the copies of %s add up to the %" PRIu64
                      " bytes of the host's array, but overlap there, and miss %d%% of it",
                      all[operand].name, coverage.bytes, CEIL_DIV(100 * coverage.missed, SAMPLES));
        note_cause(findings, FAULT_TRANSFER,
                   "the host's pointer lacks the offset of each piece, or has a wrong one");
        blame(findings, FAULT_TRANSFER, coverage.last);
    }
    const Traffic *c = &all[OPERAND_C];
    if (!findings->has_root && takes_turns(of[OPERAND_A]) && c->reads.count == 1 &&
        c->reading->problem.beta == 0 && repeats_one_launch(c->pipeline)) {
        const Fault fault = takes_turns(of[OPERAND_B]) ? FAULT_K_RANGE : FAULT_TRANSFER;
        note_evidence(
            findings, fault,
            "the launch for each piece of %s overwrites %s, and only the last is copied back",
            all[OPERAND_A].name, c->name);
        blame(findings, fault, pipeline_launch(c->pipeline));
    }
    if (findings->has_root || !stops_short(of[OPERAND_C]) ||
        !(stops_short(of[OPERAND_A]) || stops_short(of[OPERAND_B])))
        return;
    note_evidence(
        findings, FAULT_UNWRITTEN,
        "the pieces stop short: the last %d%% of the host's array for %s is never computed",
        CEIL_DIV(100 * of[OPERAND_C].missed, SAMPLES), all[OPERAND_C].name);
    note_cause(findings, FAULT_UNWRITTEN, "the number of pieces, or their size, is rounded down");
    blame(findings, FAULT_UNWRITTEN, of[OPERAND_C].last);
}

// Whether a launch takes the old contents, and the host has no other use for the new ones.
static bool misses_refill(const Traffic *input, int refill) {
    const Recording *recording = input->recording;
    const Event *events = recording->events;
    bool is_replaced = false, is_taken = false;
    for (int i = refill; i < recording->count; i++) {
        const HostSide side = host_side(recording, i);
        if (events[refill].from - side.address < side.span)
            return false;
        is_replaced |= traffic_writes(input, events[refill].to, i - 1, i + 1);
        is_taken |= !is_replaced && events[i].kind == EVENT_LAUNCH &&
                    (input->array->symbol ||
                     launch_points_to(recording, i, array_allocation(input->array)));
    }
    return is_taken;
}

static void judge_refills(const Traffic *input, Findings *findings) {
    const Recording *recording = input->recording;
    const char *source = input->pipeline->program->source;
    // Its own check may turn or round an input in place.
    if (traffic_is_changed(input, recording->count) ||
        (!input->array->is_zero &&
         (mentions(source, TOPIC_TRANSPOSITION) || mentions(source, TOPIC_TF32))))
        return;
    for (int i = 0; i < recording->count && !findings->has_root; i++) {
        const Event *refill = &recording->events[i];
        if (refill->kind != EVENT_REFILL ||
            array_offset(recording, input->array, i, refill->to) == NONE)
            continue;
        int64_t bytes = 0;
        const Event *copy = traffic_copies(input, &input->writes, NONE, i, &bytes);
        // The stack may since have been given to another function.
        if (!copy || !misses_refill(input, i) ||
            (refill->value && !is_named_between(source, traffic_host_name(input, copy).text, copy,
                                                pipeline_launch(input->pipeline))))
            continue;
        note_evidence(findings, FAULT_TRANSFER,
                      "the host changes its array for %s after copying it, and the kernel gets the "
                      "old values",
                      input->name);
        note_cause(findings, FAULT_TRANSFER,
                   "the array is filled only after the copy, or is not copied again");
        blame(findings, FAULT_TRANSFER, copy);
    }
}

void judge_host_arrays(const Traffic all[OPERAND_COUNT], Findings *findings) {
    judge_sources(&all[OPERAND_A], &all[OPERAND_B], findings);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        judge_type(&all[operand], copies_of(&all[operand]), findings);
        judge_host_pitch(&all[operand], findings);
    }
    for (Operand input = OPERAND_A; input <= OPERAND_B; input++) {
        judge_refills(&all[input], findings);
        judge_destination(&all[input], &all[OPERAND_C], findings);
    }
    judge_pieces(all, findings);
}
