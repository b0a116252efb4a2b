#include "lib/preload/account.h"

#include "lib/base/text.h"
#include "lib/preload/loaded.h"
#include "lib/preload/names.h"

#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char text[1536];
} Line;

static _Atomic uint64_t counts[OUTCOME_COUNT];
static atomic_bool has_failed;
static Reason failure;
static bool is_command, is_fork;
static struct stat first_stderr;

void account_count(Outcome outcome) {
    atomic_fetch_add_explicit(&counts[outcome], 1, memory_order_relaxed);
}

void account_note_failure(const char *reason) {
    if (!atomic_exchange(&has_failed, true))
        TEXT_SET(failure.text, "%s", reason);
}

static void start_afresh(void) {
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        counts[outcome] = 0;
    is_command = false;
    is_fork = true;
}

__attribute__((constructor)) static void open_account(void) {
    const int old_errno = errno;
    const char *command = getenv(COMMAND_VARIABLE);
    is_command = command && strtol(command, NULL, 10) == getpid();
    fstat(STDERR_FILENO, &first_stderr);
    pthread_atfork(NULL, NULL, start_afresh);
    errno = old_errno;
}

static void tell_calls(Line *line, uint64_t total) {
    static const char *const phrases[OUTCOME_COUNT] = {
        [OUTCOME_SMALL] = "too small to gain",
        [OUTCOME_NO_GAIN] = "where we are not clearly faster",
        [OUTCOME_PEDANTIC] = "in pedantic math",
        [OUTCOME_UNKNOWN] = "with a type, mode or attribute that we lack",
        [OUTCOME_OTHER_GPU] = "on a GPU where they would not gain",
        [OUTCOME_OTHER_CONTEXT] = "outside the GPU's primary context",
        [OUTCOME_NO_MEMORY] = "for lack of memory, which changes their rounding",
        [OUTCOME_FAILED] = "after an error of ours"};
    TEXT_APPEND(line->text, "took %" PRIu64 " of %" PRIu64 " GEMM call%s", counts[OUTCOME_OURS],
                total, total == 1 ? "" : "s");
    const char *lead = "; cuBLAS kept";
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (phrases[outcome] && counts[outcome]) {
            TEXT_APPEND(line->text, "%s %" PRIu64 " %s", lead, counts[outcome], phrases[outcome]);
            lead = ",";
        }
    if (counts[OUTCOME_SPOILT])
        TEXT_APPEND(line->text, "; %" PRIu64 " failed", counts[OUTCOME_SPOILT]);
    if (counts[OUTCOME_FAILED] || counts[OUTCOME_SPOILT])
        TEXT_APPEND(line->text, " (%s)", failure.text);
}

// Merely to load the driver, as `import torch` does, is not to use it.
static bool has_used_cuda(void) {
    void *driver = loaded_library("libcuda.so");
    __typeof__(cuDeviceGetCount) *count_devices = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
    const CUresult result = count_devices ? count_devices(&(int){0}) : CUDA_ERROR_NOT_INITIALIZED;
    return result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED;
}

static bool has_had_children(void) {
    struct rusage usage;
    return !getrusage(RUSAGE_CHILDREN, &usage) && usage.ru_maxrss;
}

// NULL if the process has nothing to do with us.
static const char *why_no_calls(void) {
    if (!is_fork && has_used_cuda())
        return "it used CUDA, but no GEMM call of cuBLAS reached us; those that are linked "
               "statically or looked up by dlsym, as JAX's are, are out of reach";
    return !is_command          ? NULL
           : has_had_children() ? "it did not use CUDA itself; each child that did has its own line"
                                : "it did not use CUDA";
}

// A program may have closed stderr, and opened a file of its own under that number.
static bool stderr_is_unchanged(void) {
    struct stat now;
    return !fstat(STDERR_FILENO, &now) && now.st_dev == first_stderr.st_dev &&
           now.st_ino == first_stderr.st_ino;
}

static void say(Line *line) {
    for (char *letter = line->text; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = ' ';
    TEXT_APPEND(line->text, "\n");
    // A closed pipe or a full file must not change how the program ends.
    const sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN), on_size = signal(SIGXFSZ, SIG_IGN);
    if (stderr_is_unchanged())
        (void)!write(STDERR_FILENO, line->text, strlen(line->text));
    signal(SIGPIPE, on_pipe);
    signal(SIGXFSZ, on_size);
}

__attribute__((destructor)) static void close_account(void) {
    uint64_t total = 0;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        total += counts[outcome];
    const char *excuse = total ? NULL : why_no_calls();
    if (!total && !excuse)
        return;
    Line line;
    TEXT_SET(line.text, "gemmbench: in %.64s (pid %d), ", program_invocation_short_name,
             (int)getpid());
    if (total)
        tell_calls(&line, total);
    else
        TEXT_APPEND(line.text, "took no calls: %s", excuse);
    say(&line);
}
