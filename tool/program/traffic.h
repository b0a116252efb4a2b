// The copies and memsets that concern one operand of a pipeline.
#pragma once

#include "tool/program/reading.h"
#include "tool/program/source.h"

typedef struct {
    const Pipeline *pipeline;
    const Recording *recording;
    const Reading *reading;
    Operand operand;
    const Array *array;
    int64_t bytes;      // of its elements
    List writes, reads; // the copies and memsets that went into the array, and the copies out of it
    char name[80];
} Traffic;

Traffic traffic_of(const Pipeline *pipeline, const Reading *reading, Operand operand);
void traffic_free(const Traffic *traffic);

// Of its writes or its reads.
const Event *traffic_event(const Traffic *traffic, const List *list, int index);
// Adds up the copies between those events, and gives the last of them, or NULL.
const Event *traffic_copies(const Traffic *traffic, const List *list, int after, int before,
                            int64_t *bytes);
// Whether a copy or a memset between those events writes the address.
bool traffic_writes(const Traffic *traffic, uint64_t address, int after, int before);
// Whether any kernel changes the array before that event.
bool traffic_is_changed(const Traffic *traffic, int before);
// What the program calls the host's side of a copy.
Expression traffic_host_name(const Traffic *traffic, const Event *copy);

typedef bool ElementTest(const Traffic *traffic, uint64_t address, int when);

// The share of sampled elements that pass the test.
double traffic_share(const Traffic *traffic, ElementTest *test, int when);
// As seen at launch `when`, and not written between then and the pipeline's end.
ElementTest is_unset;
// Before event `when`, and after it.
ElementTest is_not_copied_in, is_not_read;
