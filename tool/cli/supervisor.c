#include "tool/cli/supervisor.h"

#include "tool/cli/progress.h"
#include "tool/cli/worker.h"

#define LOOKAHEAD 30
#define ATTEMPT_LIMIT 200

typedef struct {
    int index;
    Answer answer;
} Description;

// Of the living worker: its GPU, or DEVICE_CPU while it has none, and how far it has prepared.
static int worker_gpu = DEVICE_CPU;
static const Job *prepared_end;

static void forget_dead_worker(void) {
    if (worker_is_alive())
        return;
    if (worker_gpu != DEVICE_CPU)
        bench_load_cublas(); // once, for all of its successors
    worker_gpu = DEVICE_CPU;
    prepared_end = NULL;
}

// The worker that describes a GPU stays to serve it, since CUDA is slow to start.
static Answer describe(int index) {
    if (index != DEVICE_CPU && worker_gpu != DEVICE_CPU)
        worker_stop();
    forget_dead_worker();
    Answer answer = worker_ask(&(Order){ORDER_DESCRIBE, {.device = index}}, progress_draw);
    if (answer.exit_code == EXIT_MACHINE_FAILED)
        refuse(&answer.why, "%s", worker_watch()->result.detail);
    if (!answer.described)
        worker_stop();
    else if (index != DEVICE_CPU)
        worker_gpu = index;
    return answer;
}

const Device *supervisor_device(int index, Reason *why) {
    static List known; // of Description *, so that the devices never move
    int at = 0;
    while (at < known.count && LIST_AT(&known, Description *, at)->index != index)
        at++;
    if (at == known.count) {
        Description *added = LIST_ADD(&known, Description *) = allocate(sizeof *added);
        *added = (Description){index, describe(index)};
    }
    const Answer *answer = &LIST_AT(&known, Description *, at)->answer;
    *why = answer->why;
    return answer->described ? &answer->device : NULL;
}

static bool engage(int device, Reason *why) {
    forget_dead_worker();
    if (device == DEVICE_CPU || device == worker_gpu)
        return true;
    const Answer answer = describe(device);
    *why = answer.why;
    return answer.described;
}

// Leaves a worker that is ready for jobs[0].
static bool prepare(const Job *jobs, int count, Reason *why) {
    if (!engage(jobs->device, why))
        return false;
    const Job *job = prepared_end && prepared_end > jobs ? prepared_end : jobs;
    for (; worker_gpu != DEVICE_CPU && job < jobs + MIN(count, LOOKAHEAD); job++) {
        // A case that kills the worker here must not cost another case its row.
        if (job->device == worker_gpu &&
            worker_ask(&(Order){ORDER_PREPARE, job_case(job)}, progress_draw).death)
            return engage(jobs->device, why);
        prepared_end = job + 1;
    }
    return true;
}

// Keeps what the worker had learnt of the case, but no speed.
static Result failure(const Result *last, Death death, const char *cause) {
    Result result = result_blank();
    result.status = death == DEATH_TIMEOUT ? STATUS_TIMEOUT : STATUS_CRASHED;
    result.device = last->device;
    result.tile = last->tile;
    result.launch = last->launch;
    result.restated = last->restated;
    result.problem = last->problem;
    result.parts = last->parts;
    TEXT_SET(result.entry, "%s", last->entry);
    TEXT_SET(result.chosen, "%s", last->chosen);
    TEXT_SET(result.fault, "%s", death == DEATH_TIMEOUT ? "hang" : "");
    TEXT_SET(result.detail, "%s", cause);
    return result;
}

static Result device_lost(const char *cause) {
    Result result = result_blank();
    result.machine_failed = true;
    TEXT_SET(result.detail, "the GPU no longer answers: %s", cause);
    return result;
}

Result supervisor_run(const Job *jobs, int count, int part) {
    Watch *page = worker_watch();
    Order order = {ORDER_RUN, job_case(jobs)};
    order.request.part = part;
    for (int attempt = 0; attempt < ATTEMPT_LIMIT; attempt++) {
        Reason why;
        // An investigation may spend many workers, whose compiles would be thrown away.
        if (!(attempt ? engage(jobs->device, &why) : prepare(jobs, count, &why)))
            return device_lost(why.text);
        if (!attempt) {
            memset(page, 0, sizeof *page);
            page->result = result_blank();
        }
        const Answer answer = worker_ask(&order, progress_draw);
        if (!answer.death) {
            if (answer.state != WORKER_FIT)
                worker_stop();
            if (answer.state != WORKER_RETRY)
                return page->result;
        } else if (answer.exit_code == EXIT_MACHINE_FAILED && page->result.machine_failed) {
            return page->result;
        } else if (page->resumable) {
            page->last_death = answer.death;
            page->resumable = false;
        } else {
            return failure(&page->result, answer.death, answer.why.text);
        }
    }
    return failure(&page->result, DEATH_CRASH,
                   "it ended one worker after another, with no verdict");
}
