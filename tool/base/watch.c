#include "tool/base/watch.h"

#include "lib/base/clock.h"
#include "tool/base/notice.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static Watch private_page;
static Watch *page = &private_page;

void watch_attach(Watch *shared) {
    page = shared;
}

Watch *watch(void) {
    return page;
}

void *watch_store(void) {
    static void *store;
    if (!store)
        store = allocate_shared(WATCH_STORE_BYTES);
    return store;
}

void *allocate_shared(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        machine_failed("cannot share memory with a worker: %s", strerror(errno));
    return memory;
}

void watch_arm(double seconds, int launches) {
    page->allowed_seconds = seconds;
    // Read first, so that a pause between the two readings cannot bring the deadline forward.
    const double paused = page->paused_seconds;
    page->deadline = clock_seconds() - paused + seconds * launches;
}

void watch_disarm(void) {
    page->deadline = 0;
}

void machine_failed(const char *format, ...) {
    Result failure = result_blank();
    failure.machine_failed = true;
    failure.device = page->result.device;
    failure.tile = page->result.tile;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.detail, sizeof failure.detail, format, arguments);
    va_end(arguments);
    page->result = failure;
    page->resumable = false;
    notice("%s", failure.detail);
    _exit(EXIT_MACHINE_FAILED);
}

void *allocate(size_t bytes) {
    void *memory = calloc(MAX(bytes, 1), 1);
    if (!memory)
        machine_failed("out of host memory: %zu more bytes were needed", bytes);
    return memory;
}
