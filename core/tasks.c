#include "core/tasks.h"

#include "core/watch.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

// The most recent tasks stay in a ring, which bounds the memory of a long sweep.
enum { TASK_LIMIT = 512, CORE_LIMIT = 16 };

typedef struct {
    enum { TASK_NONE, TASK_WAITING, TASK_RUNNING, TASK_DONE } state;
    const TaskKind *kind;
    uint64_t key;
    void *data;
} Task;

static Task tasks[TASK_LIMIT];
static int oldest, thread_count;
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
    for (int age = 0; age < TASK_LIMIT; age++)
        if (tasks[(oldest + age) % TASK_LIMIT].state == TASK_WAITING)
            return &tasks[(oldest + age) % TASK_LIMIT];
    return NULL;
}

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    for (Task *task; (task = oldest_waiting());)
        run(task);
    thread_count--;
    pthread_mutex_unlock(&lock);
    return unused;
}

static void await(const Task *task) {
    while (task->state == TASK_RUNNING)
        pthread_cond_wait(&task_done, &lock);
}

static Task *find_or_add(const TaskKind *kind, uint64_t key, const void *data) {
    for (int i = 0; i < TASK_LIMIT; i++)
        if (tasks[i].kind == kind && tasks[i].key == key)
            return &tasks[i];
    Task *task = &tasks[oldest];
    await(task);
    oldest = (oldest + 1) % TASK_LIMIT;
    if (task->state == TASK_DONE)
        task->kind->release(task->data);
    free(task->data);
    *task = (Task){TASK_WAITING, kind, key, memcpy(allocate(kind->size), data, kind->size)};
    return task;
}

void task_request(const TaskKind *kind, uint64_t key, const void *data) {
    pthread_mutex_lock(&lock);
    pthread_t thread;
    // One core is left to the thread that launches and times.
    const int wanted = MAX(1, MIN(CORE_LIMIT, omp_get_num_procs() - 1) / kind->cores);
    if (find_or_add(kind, key, data)->state == TASK_WAITING && thread_count < wanted &&
        !pthread_create(&thread, NULL, work, NULL)) {
        pthread_detach(thread);
        thread_count++;
    }
    pthread_mutex_unlock(&lock);
}

const void *task_await(const TaskKind *kind, uint64_t key, const void *data) {
    pthread_mutex_lock(&lock);
    Task *task = find_or_add(kind, key, data);
    if (task->state == TASK_WAITING)
        run(task);
    await(task);
    pthread_mutex_unlock(&lock);
    return task->data;
}
