#include "tool/cli/output.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void fail(const Output *output, int error) {
    machine_failed("cannot write to %s: %s", output->name, strerror(error));
}

// False if another run has the file. Workers do not inherit this kind of lock, so it ends with this
// process.
static bool claim(const Output *output) {
    return !lockf(output->file, F_TLOCK, 0) || (errno != EACCES && errno != EAGAIN);
}

// A copy of the file, which may be changed.
static char *map_text(const Output *output, size_t size) {
    char *text = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, output->file, 0);
    if (text == MAP_FAILED)
        machine_failed("cannot read %s: %s", output->name, strerror(errno));
    return text;
}

// Reads the rows that are there, and drops a last one that a kill cut short.
static bool take_up(Output *output, size_t size, Reason *why) {
    char *text = map_text(output, size);
    size_t whole;
    Reason cause;
    const bool read =
        resume_read(text, size, output->report.format, &output->finished, &whole, &cause);
    munmap(text, size);
    if (!read)
        return refuse(why, "--resume: %s: %s", output->name, cause.text);
    if (whole < size && ftruncate(output->file, (off_t)whole))
        fail(output, errno);
    output->has_header = whole > 0;
    return true;
}

bool output_open(Output *output, const Settings *settings, Reason *why) {
    const char *path = settings->output_path;
    *output = (Output){.file = STDOUT_FILENO, .name = "stdout", .report.format = settings->format};
    signal(SIGXFSZ, SIG_IGN); // so that a limit on file size is a failed write like any other
    if (settings->resume && (!path || settings->format == REPORT_TABLE))
        return refuse(why, "--resume: it needs --output FILE, in csv or json");
    if (!path)
        return true;
    output->name = path;
    output->file =
        open(path, (settings->resume ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (output->file < 0)
        fail(output, errno);
    const bool is_ours = claim(output);
    struct stat file;
    if (fstat(output->file, &file))
        fail(output, errno);
    if (S_ISREG(file.st_mode) && !is_ours)
        return refuse(why, "--output: another run is writing to %s", path);
    if (!S_ISREG(file.st_mode) || !file.st_size)
        return true;
    if (!settings->resume)
        return refuse(why, "--output: %s is not empty; name another file, or add --resume", path);
    return take_up(output, file.st_size, why);
}

// One write, so that neither a signal nor another run on the same pipe can split the line.
static void write_whole(const Output *output, char *text) {
    const size_t size = strlen(text);
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(output->file, text + done, size - done);
        if (written < 0) {
            const int error = errno;
            if (done && ftruncate(output->file, lseek(output->file, 0, SEEK_CUR) - (off_t)done))
                notice("the last row of %s is incomplete", output->name);
            fail(output, error);
        }
        done += written;
    }
    free(text);
}

void output_header(Output *output) {
    if (!output->has_header)
        write_whole(output, report_header(&output->report));
    output->has_header = true;
}

void output_row(Output *output, const Row *row) {
    write_whole(output, report_row(&output->report, row));
}

static char *without_open_rows(Output *output, size_t size) {
    char *text = map_text(output, size), *kept = allocate(size + 1), *next = kept;
    for (int i = 0; i < output->finished.count; i++) {
        Finished *row = &LIST_AT(&output->finished, Finished, i);
        if (row->is_open)
            memset(text + row->start, 0, row->end - row->start);
        row->is_open = false;
    }
    for (size_t i = 0; i < size; i++)
        if (text[i])
            *next++ = text[i];
    munmap(text, size);
    return kept;
}

void output_drop_open_rows(Output *output) {
    char path[PATH_MAX], draft[PATH_MAX];
    struct stat file;
    if (!realpath(output->name, path) || fstat(output->file, &file))
        fail(output, errno);
    char *text = without_open_rows(output, file.st_size);
    const ssize_t size = (ssize_t)strlen(text);
    TEXT_SET(draft, "%s.XXXXXX", path);
    // The old file stays open, and so locked against a run that has just opened it.
    output->file = mkostemp(draft, O_APPEND | O_CLOEXEC);
    errno = output->file < 0 ? errno : ENOSPC; // which a short write does not set
    if (output->file < 0 || write(output->file, text, size) != size ||
        fchmod(output->file, file.st_mode) || !claim(output) || fsync(output->file) ||
        rename(draft, path)) {
        const int error = errno;
        unlink(draft);
        fail(output, error);
    }
    free(text);
}

void output_close(Output *output) {
    free(output->finished.items);
    // A network file system may report a failed write only now.
    if (output->file != STDOUT_FILENO && close(output->file))
        fail(output, errno);
}
