// What CUDA promises of the order of a program's work. The recorder waits for every launch, so a
// missing wait never shows in the run itself.
#include "tool/program/recording.h"

#define HANDLE_LIMIT 256

// The streams and markers that are known to come after some event.
typedef struct {
    uint64_t handles[HANDLE_LIMIT];
    int count;
    bool has_ordered_stream; // one that the default stream waits for
} Followers;

static bool has(const Followers *followers, uint64_t handle) {
    for (int i = 0; i < followers->count; i++)
        if (followers->handles[i] == handle)
            return true;
    return followers->count == HANDLE_LIMIT;
}

static void add(Followers *followers, uint64_t handle) {
    if (!has(followers, handle))
        followers->handles[followers->count++] = handle;
}

static void add_stream(Followers *followers, const Event *event) {
    add(followers, event->stream);
    followers->has_ordered_stream |= !event->unordered;
}

static bool stream_follows(const Followers *followers, const Event *event) {
    return has(followers, event->stream) ||
           (event->stream ? !event->unordered && has(followers, 0) : followers->has_ordered_stream);
}

// A copy into pageable memory returns only once it is done, whatever it is called.
static bool holds_up_the_host(const Recording *recording, int number) {
    const Event *event = &recording->events[number];
    return event->kind == EVENT_WAIT ||
           (event->kind == EVENT_COPY &&
            (!event->async || recording_allocation(recording, number, event->to) == NONE));
}

static bool is_queued(const Event *event) {
    return !event->error &&
           (event->kind == EVENT_COPY || event->kind == EVENT_SET || event->kind == EVENT_LAUNCH ||
            event->kind == EVENT_MARK || (event->kind == EVENT_WAIT && !event->marker));
}

bool happens_before(const Recording *recording, int earlier, int later) {
    const Event *events = recording->events, *first = &events[earlier];
    // A graph's order is not recorded.
    if (first->captured || events[later].captured || holds_up_the_host(recording, earlier) ||
        (first->kind == EVENT_SET && !first->async))
        return true;
    Followers followers = {0};
    add_stream(&followers, first);
    for (int i = earlier + 1; i < later; i++) {
        const Event *event = &events[i];
        const bool after_marker = event->marker && has(&followers, event->marker);
        if ((event->kind == EVENT_WAIT && (event->stream == ALL_STREAMS || after_marker)) ||
            (event->kind == EVENT_FREE && !event->async))
            return true;
        if (event->kind == EVENT_FOLLOW && after_marker)
            add_stream(&followers, event);
        if (!is_queued(event) || !stream_follows(&followers, event))
            continue;
        if (holds_up_the_host(recording, i))
            return true;
        add_stream(&followers, event);
        if (event->kind == EVENT_MARK)
            add(&followers, event->marker);
    }
    return is_queued(&events[later]) && stream_follows(&followers, &events[later]);
}
