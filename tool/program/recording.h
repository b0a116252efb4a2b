// All that a watched program did, in order. Events are known by their numbers, and an allocation by
// the number of the event that made it.
#pragma once

#include "lib/base/tile.h"
#include "tool/base/list.h"
#include "tool/program/event.h"

#define NONE (-1)

typedef struct {
    char *text; // which the events point into
    Event *events;
    int count;
    List allocations;
} Recording;

// Leaves out a last line that has no newline. A text that an event lacks is empty, never NULL.
Recording recording_parse(const char *text);
void recording_free(Recording *recording);

// The allocation that holds the address at event `when`, or NONE.
int recording_allocation(const Recording *recording, int when, uint64_t address);
// The event that freed the allocation which last held the address before then, or NONE.
int recording_freed(const Recording *recording, int when, uint64_t address);
// The last event of that kind, or NULL.
const Event *recording_last(const Recording *recording, EventKind kind);

// The launch's END, or the number of events if it never ended.
int launch_end(const Recording *recording, int launch);
// Whether they differ in nothing but their streams.
bool launches_are_alike(const Event *left, const Event *right);
// Whether this launch, or one like it, was seen to change the allocation.
bool launch_changes(const Recording *recording, int launch, int allocation);
// The last STATE of the allocation that was seen up to the launch, or NULL. Its UNSETs follow it.
const Event *launch_state(const Recording *recording, int launch, int allocation);
bool launch_has_word(const Recording *recording, int launch, uint64_t wanted);
// Whether one of its parameters points into the allocation.
bool launch_points_to(const Recording *recording, int launch, int allocation);
// Among the words of its parameters, the first that does; otherwise NONE.
int launch_pointer_position(const Recording *recording, int launch, int allocation);
Dim launch_grid(const Event *launch);
Dim launch_block(const Event *launch);

// Whether it is a copy from the GPU's memory to the host's, or the host's own use of a result.
bool is_download(const Recording *recording, int event);

// Where a copy between the host and the GPU lies on the host.
typedef struct {
    bool is_source;
    uint64_t address, pitch, span; // the span is 0 for any other event
} HostSide;

HostSide host_side(const Recording *recording, int event);
// Whether `later` is sure to begin after `earlier` has ended.
bool happens_before(const Recording *recording, int earlier, int later);

size_t allocation_bytes(const Event *allocation);
// Whether the area that the event goes to, or comes from, holds the address.
bool event_writes(const Event *event, uint64_t address);
bool event_reads(const Event *event, uint64_t address);

// Reads pairs of hexadecimal digits for as long as they last, and counts the bytes. With no
// `bytes`, it only counts.
size_t read_hex(const char *text, void *bytes);
// Takes the next whole and aligned word from a launch's `bytes`. False at their end.
bool next_word(const char **parameters, uint64_t *word);
// Gives the size of the parameter that `*text` begins with, and moves on to the next.
size_t read_parameter(const char **text, void *bytes);
