#include "gpu/compiler.h"

#include "core/watch.h"
#include "gpu/nvrtc.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

// The most recent jobs stay in a ring, which bounds the memory of a long sweep.
enum { JOB_LIMIT = 512, THREAD_LIMIT = 16 };

typedef struct {
    enum { JOB_NONE, JOB_WAITING, JOB_RUNNING, JOB_DONE } state;
    uint64_t key;
    Source source;
    Blob cubin; // empty, for `why`, if it did not compile
    Reason why;
} Job;

static Job jobs[JOB_LIMIT];
static int oldest, thread_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_done = PTHREAD_COND_INITIALIZER;

// Called with the lock, which it gives up meanwhile.
static void run(Job *job) {
    job->state = JOB_RUNNING;
    pthread_mutex_unlock(&lock);
    if (!cache_load(job->key, &job->cubin) &&
        nvrtc_compile(&job->source, gpu.device.arch, &job->cubin, NULL, &job->why))
        cache_store(job->key, job->cubin);
    pthread_mutex_lock(&lock);
    job->state = JOB_DONE;
    pthread_cond_broadcast(&job_done);
}

static Job *oldest_waiting(void) {
    for (int age = 0; age < JOB_LIMIT; age++)
        if (jobs[(oldest + age) % JOB_LIMIT].state == JOB_WAITING)
            return &jobs[(oldest + age) % JOB_LIMIT];
    return NULL;
}

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    for (Job *job; (job = oldest_waiting());)
        run(job);
    thread_count--;
    pthread_mutex_unlock(&lock);
    return unused;
}

static void await(const Job *job) {
    while (job->state == JOB_RUNNING)
        pthread_cond_wait(&job_done, &lock);
}

static Job *find_or_add(const Source *source) {
    const uint64_t key = nvrtc_key(source, gpu.device.arch);
    for (int i = 0; i < JOB_LIMIT; i++)
        if (jobs[i].state != JOB_NONE && jobs[i].key == key)
            return &jobs[i];
    Job *job = &jobs[oldest];
    await(job);
    oldest = (oldest + 1) % JOB_LIMIT;
    free(job->cubin.bytes);
    *job = (Job){.state = JOB_WAITING, .key = key, .source = *source};
    return job;
}

void compiler_request(const Source *source) {
    pthread_mutex_lock(&lock);
    pthread_t thread;
    // One core is left to the thread that launches and times.
    const int wanted = MIN(THREAD_LIMIT, MAX(1, omp_get_num_procs() - 1));
    if (find_or_add(source)->state == JOB_WAITING && thread_count < wanted &&
        !pthread_create(&thread, NULL, work, NULL)) {
        pthread_detach(thread);
        thread_count++;
    }
    pthread_mutex_unlock(&lock);
}

bool compiler_load(const Source *source, CUmodule *module, Reason *why) {
    pthread_mutex_lock(&lock);
    Job *job = find_or_add(source);
    if (job->state == JOB_WAITING)
        run(job);
    await(job);
    pthread_mutex_unlock(&lock);
    *why = job->why;
    return job->cubin.bytes &&
           driver_succeeded(gpu.driver.cuModuleLoadData(module, job->cubin.bytes), why);
}

CUfunction compiler_own_function(const Source *source, CUmodule *module, const char *name) {
    CUfunction function;
    Reason why;
    if ((!*module && !compiler_load(source, module, &why)) ||
        !driver_succeeded(gpu.driver.cuModuleGetFunction(&function, *module, name), &why))
        machine_failed("the kernel `%s` did not load: %s", name, why.text);
    return function;
}
