#include "tool/base/tasks.h"

#include "lib/base/clock.h"
#include "tool/base/watch.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

// Only the most recently used tasks are kept, which bounds the memory of a long sweep.
enum { TASK_LIMIT = 512, CORE_LIMIT = 16, HUMBLE_NICENESS = 10 };

typedef struct {
    enum { TASK_NONE, TASK_WAITING, TASK_RUNNING, TASK_DONE } state;
    const TaskKind *kind;
    uint64_t key;
    void *data;
    uint64_t added, used; // on `ticks`
} Task;

static Task tasks[TASK_LIMIT];
static uint64_t ticks;
static int thread_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t task_done = PTHREAD_COND_INITIALIZER;

// Called with the lock, which it gives up meanwhile.
static void run(Task *task) {
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&lock);
    task->kind->run(task->data);
    pthread_mutex_lock(&lock);
    task->state = TASK_DONE;
    pthread_cond_broadcast(&task_done);
}

static Task *oldest_waiting(void) {
    Task *oldest = NULL;
    for (Task *task = tasks; task < tasks + TASK_LIMIT; task++)
        if (task->state == TASK_WAITING && (!oldest || task->added < oldest->added))
            oldest = task;
    return oldest;
}

// A task that keeps several cores busy runs compilers, which inherit its thread's priority. They
// must not hold up the thread that launches, nor the few kernels of our own that it waits for.
static void *work(void *is_humble) {
    if (is_humble)
        setpriority(PRIO_PROCESS, gettid(), MAX(getpriority(PRIO_PROCESS, 0), HUMBLE_NICENESS));
    pthread_mutex_lock(&lock);
    for (Task *task; (task = oldest_waiting());)
        run(task);
    thread_count--;
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void await(const Task *task) {
    while (task->state == TASK_RUNNING)
        pthread_cond_wait(&task_done, &lock);
}

static Task *find_or_add(const TaskKind *kind, uint64_t key, const void *data) {
    ticks++;
    Task *task = tasks;
    for (Task *other = tasks; other < tasks + TASK_LIMIT; other++) {
        if (other->kind == kind && other->key == key) {
            other->used = ticks;
            return other;
        }
        if (other->used < task->used)
            task = other;
    }
    await(task);
    if (task->state == TASK_DONE && task->kind->release)
        task->kind->release(task->data);
    free(task->data);
    *task = (Task){TASK_WAITING, kind, key, memcpy(allocate(kind->size), data, kind->size),
                   ticks,        ticks};
    return task;
}

void task_request(const TaskKind *kind, uint64_t key, const void *data) {
    pthread_mutex_lock(&lock);
    pthread_t thread;
    // One core is left to the thread that launches and times.
    const int wanted = MAX(1, MIN(CORE_LIMIT, omp_get_num_procs() - 1) / kind->cores);
    if (find_or_add(kind, key, data)->state == TASK_WAITING && thread_count < wanted &&
        !pthread_create(&thread, NULL, work, kind->cores > 1 ? tasks : NULL)) {
        pthread_detach(thread);
        thread_count++;
    }
    pthread_mutex_unlock(&lock);
}

const void *task_await(const TaskKind *kind, uint64_t key, const void *data) {
    const double deadline = watch()->deadline, start = clock_seconds();
    watch_disarm();
    pthread_mutex_lock(&lock);
    Task *task = find_or_add(kind, key, data);
    if (task->state == TASK_WAITING)
        run(task);
    await(task);
    pthread_mutex_unlock(&lock);
    if (deadline > 0)
        watch()->deadline = deadline + clock_seconds() - start;
    return task->data;
}
