#include "tool/program/recording.h"

#include "tool/base/watch.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    int made, freed;
    uint64_t address;
    size_t bytes;
} Lifetime;

static void set_field(Event *event, const char *field, const char *value) {
#define READ_NUMBER(name)                                                                          \
    if (!strcmp(field, #name))                                                                     \
        event->name = strtoull(value, NULL, 0);
    EVENT_NUMBERS(READ_NUMBER)
#define READ_TEXT(name)                                                                            \
    if (!strcmp(field, #name))                                                                     \
        event->name = value;
    EVENT_TEXTS(READ_TEXT)
}

static bool parse_event(char *line, Event *event) {
#define KIND_NAME(upper, lower) #lower,
    static const char *const kinds[] = {EVENT_KINDS(KIND_NAME)};
#define EMPTY_TEXT(name) .name = "",
    *event = (Event){EVENT_TEXTS(EMPTY_TEXT)};
    const char *kind = strsep(&line, " ");
    while (event->kind < EVENT_KIND_COUNT && strcmp(kind, kinds[event->kind]) != 0)
        event->kind++;
    while (line) {
        const char *field = strsep(&line, "=");
        // A place comes last, since a file's name may hold spaces.
        const char *value = strsep(&line, strcmp(field, "place") ? " " : "");
        set_field(event, field, value ? value : "");
    }
    return event->kind < EVENT_KIND_COUNT;
}

size_t allocation_bytes(const Event *allocation) {
    return allocation->rows * MAX(allocation->to_pitch, allocation->width);
}

static void follow_lifetimes(Recording *recording, int number) {
    const Event *event = &recording->events[number];
    if (event->kind == EVENT_ALLOCATE && !event->error)
        LIST_ADD(&recording->allocations, Lifetime) =
            (Lifetime){number, INT32_MAX, event->to, allocation_bytes(event)};
    for (int i = 0; event->kind == EVENT_FREE && i < recording->allocations.count; i++) {
        Lifetime *life = &LIST_AT(&recording->allocations, Lifetime, i);
        if (!event->to || event->to == life->address)
            life->freed = MIN(life->freed, number);
    }
}

Recording recording_parse(const char *text) {
    size_t lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    Recording recording = {.text = memcpy(allocate(strlen(text) + 1), text, strlen(text)),
                           .events = allocate((lines + 1) * sizeof(Event))};
    char *rest = recording.text;
    while (lines--)
        if (parse_event(strsep(&rest, "\n"), &recording.events[recording.count]))
            follow_lifetimes(&recording, recording.count++);
    recording.events[recording.count] = (Event){EVENT_KIND_COUNT, EVENT_TEXTS(EMPTY_TEXT)};
    return recording;
}

void recording_free(Recording *recording) {
    free(recording->text);
    free(recording->events);
    free(recording->allocations.items);
    *recording = (Recording){0};
}

// A variable is recorded at the first launch, but was there all along.
static const Lifetime *last_holder(const Recording *recording, int when, uint64_t address) {
    for (int i = recording->allocations.count - 1; i >= 0; i--) {
        const Lifetime *life = &LIST_AT(&recording->allocations, Lifetime, i);
        if (address - life->address < life->bytes &&
            (life->made <= when || *recording->events[life->made].symbol))
            return life;
    }
    return NULL;
}

int recording_allocation(const Recording *recording, int when, uint64_t address) {
    const Lifetime *life = last_holder(recording, when, address);
    return life && life->freed > when ? life->made : NONE;
}

int recording_freed(const Recording *recording, int when, uint64_t address) {
    const Lifetime *life = last_holder(recording, when, address);
    return life && life->freed <= when ? life->freed : NONE;
}

const Event *recording_last(const Recording *recording, EventKind kind) {
    for (int i = recording->count - 1; i >= 0; i--)
        if (recording->events[i].kind == kind)
            return &recording->events[i];
    return NULL;
}

int launch_end(const Recording *recording, int launch) {
    while (launch < recording->count && recording->events[launch].kind != EVENT_END)
        launch++;
    return launch;
}

Dim launch_grid(const Event *launch) {
    return (Dim){launch->grid_x, launch->grid_y, launch->grid_z};
}

Dim launch_block(const Event *launch) {
    return (Dim){launch->block_x, launch->block_y, launch->block_z};
}

bool launches_are_alike(const Event *left, const Event *right) {
    return left->kind == right->kind && left->grid_x == right->grid_x &&
           left->grid_y == right->grid_y && left->grid_z == right->grid_z &&
           left->block_x == right->block_x && left->block_y == right->block_y &&
           left->block_z == right->block_z && left->shared == right->shared &&
           !strcmp(left->bytes, right->bytes) && !strcmp(left->symbol, right->symbol);
}

bool launch_changes(const Recording *recording, int launch, int allocation) {
    const Event *events = recording->events;
    for (int i = allocation, last = launch; i < recording->count; i++) {
        if (events[i].kind == EVENT_LAUNCH)
            last = i;
        if (events[i].kind == EVENT_CHANGED && events[i].to == events[allocation].to &&
            launches_are_alike(&events[last], &events[launch]))
            return true;
    }
    return false;
}

const Event *launch_state(const Recording *recording, int launch, int allocation) {
    const Event *events = recording->events;
    for (int i = launch_end(recording, launch); i > allocation; i--)
        if (events[i].kind == EVENT_STATE && events[i].to == events[allocation].to)
            return &events[i];
    return NULL;
}

static bool is_on_host(const Recording *recording, int when, uint64_t address) {
    const int allocation = recording_allocation(recording, when, address);
    return allocation == NONE || recording->events[allocation].memory == MEMORY_PINNED;
}

bool is_download(const Recording *recording, int event) {
    const Event *copy = &recording->events[event];
    return copy->kind == EVENT_TOUCH ||
           (copy->kind == EVENT_COPY && is_on_host(recording, event, copy->to) &&
            recording_allocation(recording, event, copy->from) != NONE);
}

HostSide host_side(const Recording *recording, int event) {
    const Event *copy = &recording->events[event];
    const bool is_source = copy->kind == EVENT_COPY && is_on_host(recording, event, copy->from);
    if (copy->kind != EVENT_COPY || copy->error || !copy->rows ||
        is_source == is_on_host(recording, event, copy->to))
        return (HostSide){0};
    const uint64_t pitch = is_source ? copy->from_pitch : copy->to_pitch;
    return (HostSide){is_source, is_source ? copy->from : copy->to, pitch,
                      (copy->rows - 1) * pitch + copy->width};
}

static bool area_holds(uint64_t start, uint64_t pitch, const Event *area, uint64_t address) {
    const uint64_t offset = address - start, row = pitch ? offset / pitch : 0;
    return row < area->rows && offset - row * pitch < area->width;
}

bool event_writes(const Event *event, uint64_t address) {
    return area_holds(event->to, event->to_pitch, event, address);
}

bool event_reads(const Event *event, uint64_t address) {
    return area_holds(event->from, event->from_pitch, event, address);
}

size_t read_hex(const char *text, void *bytes) {
    size_t count = 0;
    for (; isxdigit((uint8_t)text[0]) && isxdigit((uint8_t)text[1]); text += 2, count++)
        if (bytes)
            ((uint8_t *)bytes)[count] = strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    return count;
}

bool next_word(const char **parameters, uint64_t *word) {
    char digits[2 * sizeof *word + 1] = "";
    while (**parameters) {
        const size_t length = strcspn(*parameters, ",");
        if (length >= 2 * sizeof *word) {
            read_hex(memcpy(digits, *parameters, 2 * sizeof *word), word);
            *parameters += 2 * sizeof *word;
            return true;
        }
        *parameters += length + ((*parameters)[length] == ',');
    }
    return false;
}

int launch_pointer_position(const Recording *recording, int launch, int allocation) {
    const char *parameters = recording->events[launch].bytes;
    uint64_t word = 0;
    for (int position = 0; next_word(&parameters, &word); position++)
        if (recording_allocation(recording, launch, word) == allocation)
            return position;
    return NONE;
}

bool launch_has_word(const Recording *recording, int launch, uint64_t wanted) {
    const char *parameters = recording->events[launch].bytes;
    for (uint64_t word = 0; next_word(&parameters, &word);)
        if (word == wanted)
            return true;
    return false;
}

bool launch_points_to(const Recording *recording, int launch, int allocation) {
    return launch_pointer_position(recording, launch, allocation) != NONE;
}

size_t read_parameter(const char **text, void *bytes) {
    const size_t size = read_hex(*text, bytes);
    *text += strcspn(*text, ",");
    *text += **text == ',';
    return size;
}
