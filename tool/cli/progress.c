#include "tool/cli/progress.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Short runs end before a line could be read.
#define QUIET_SECONDS 0.5

static struct {
    int total, done;
    double started, advanced;
    char shown[64];
} progress;

void progress_start(int total) {
    progress.total = isatty(STDERR_FILENO) ? total : 0;
    progress.started = clock_seconds();
}

void progress_advance(int done) {
    progress.done = done;
    progress.advanced = clock_seconds();
}

void progress_draw(void) {
    const double now = clock_seconds();
    if (!progress.total || now - progress.started < QUIET_SECONDS)
        return;
    char line[sizeof progress.shown];
    TEXT_SET(line, "case %d of %d", progress.done + 1, progress.total);
    if (progress.done) {
        const double each = (progress.advanced - progress.started) / progress.done;
        const long left = lround(
            ceil(each * (progress.total - progress.done) - fmin(now - progress.advanced, each)));
        TEXT_APPEND(line, ", %ld:%02ld:%02ld left", left / 3600, left / 60 % 60, left % 60);
    }
    if (!strcmp(line, progress.shown))
        return;
    // The cursor goes back to the start, so that the worker's messages overwrite the line.
    fprintf(stderr, "\033[K%s\r", line);
    TEXT_SET(progress.shown, "%s", line);
}

void progress_clear(void) {
    if (*progress.shown)
        fputs("\033[K", stderr);
    *progress.shown = '\0';
}
