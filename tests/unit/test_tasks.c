// Background work runs once for each key, and a long run of it holds bounded memory.
#include "tests/unit/check.h"
#include "tool/base/tasks.h"
#include "tool/base/watch.h"

enum { COUNT = 2000, AHEAD = 30 };

static _Atomic int runs, releases;

static void square(void *data) {
    *(int *)data *= *(int *)data;
    runs++;
}

static void release(void *data) {
    (void)data;
    releases++;
}

static void note_deadline(void *data) {
    *(double *)data = watch()->deadline;
}

static void test_a_wait_is_not_watched(void) {
    static const TaskKind noting = {sizeof(double), 1, note_deadline, NULL};
    watch_arm(1, 1);
    const double deadline = watch()->deadline;
    CHECK(*(const double *)task_await(&noting, 0, &deadline) == 0);
    CHECK(watch()->deadline >= deadline);
}

int main(void) {
    test_a_wait_is_not_watched();
    static const TaskKind kind = {sizeof(int), 1, square, release};
    for (int i = 0; i < COUNT; i++) {
        for (int coming = i; coming < i + AHEAD && coming < COUNT; coming += 2)
            task_request(&kind, coming, &coming);
        CHECK(*(const int *)task_await(&kind, i, &i) == i * i);
    }
    CHECK(runs == COUNT);
    CHECK(releases > COUNT / 2);

    // One that is in use outlasts those that come after it.
    const int kept = COUNT;
    for (int i = COUNT + 1; i < 2 * COUNT; i++) {
        task_await(&kind, kept, &kept);
        task_await(&kind, i, &i);
    }
    CHECK(runs == 2 * COUNT);
    return 0;
}
