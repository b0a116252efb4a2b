#include "tool/cli/output.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/cli/resaved.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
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

static char *map_text(const Output *output, size_t size) {
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, output->file, 0);
    if (text == MAP_FAILED)
        machine_failed("cannot read %s: %s", output->name, strerror(errno));
    return text;
}

// No spreadsheet cuts a row short, and the file could not be cut where the restored text is.
static bool take_up_resaved(Output *output, Span text, Reason *why) {
    const Blob restored = output->restored = resaved_restore(text);
    Earlier *earlier = &output->earlier;
    if (!restored.bytes)
        return false;
    resume_free(earlier);
    if (!resume_read(restored.bytes, restored.size, REPORT_CSV, earlier, why))
        return false;
    return earlier->whole == restored.size ||
           refuse(why, "its last row is cut short, or a quote is not closed");
}

static bool take_up(Output *output, size_t size, Reason *why) {
    char *text = map_text(output, size);
    Reason cause;
    bool read = resume_read(text, size, output->format, &output->earlier, &cause);
    output->is_torn = read && output->earlier.whole < size;
    if (!read && output->format == REPORT_CSV)
        read = take_up_resaved(output, (Span){text, text + size}, &cause);
    munmap(text, size);
    return read || refuse(why, "--resume: %s: %s", output->name, cause.text);
}

bool output_open(Output *output, const char *path, ReportFormat format, bool resumes, Reason *why) {
    *output = (Output){
        .file = STDOUT_FILENO, .name = "stdout", .format = format, .earlier.line_end = "\n"};
    signal(SIGXFSZ, SIG_IGN); // so that a limit on file size is a failed write like any other
    if (resumes && (!path || format == REPORT_TABLE))
        return refuse(why, "--resume: it needs --output FILE, in csv or json");
    if (!path)
        return true;
    output->name = path;
    output->file = open(path, (resumes ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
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
    if (!resumes)
        return refuse(why, "--output: %s is not empty; name another file, or add --resume", path);
    return take_up(output, file.st_size, why);
}

// One write, so that neither a signal nor another run on the same pipe can split the line.
static void write_whole(const Output *output, const char *text, size_t size) {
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
}

// Ends the line as the file's other lines end, and frees it.
static void write_line(Output *output, char *line) {
    const char *end = output->earlier.line_end;
    char *text;
    const int size = asprintf(&text, "%s%.*s%s", output->earlier.lacks_line_end ? end : "",
                              (int)strlen(line) - 1, line, end);
    if (size < 0)
        machine_failed("out of host memory");
    write_whole(output, text, size);
    output->earlier.lacks_line_end = false;
    free(text);
    free(line);
}

// Puts the text in the file's place, all at once or not at all.
static void replace_file(Output *output, const char *text, size_t size, mode_t mode) {
    char path[PATH_MAX], draft[PATH_MAX];
    if (!realpath(output->name, path))
        fail(output, errno);
    TEXT_SET(draft, "%s.XXXXXX", path);
    // The old file stays open, and so locked against a run that has just opened it.
    output->file = mkostemp(draft, O_APPEND | O_CLOEXEC);
    errno = output->file < 0 ? errno : ENOSPC; // which a short write does not set
    if (output->file < 0 || write(output->file, text, size) != (ssize_t)size ||
        fchmod(output->file, mode) || !claim(output) || fsync(output->file) ||
        rename(draft, path)) {
        const int error = errno;
        unlink(draft);
        fail(output, error);
    }
}

// This happens at most once, since it closes every open row.
static void rewrite(Output *output) {
    struct stat file;
    if (fstat(output->file, &file))
        fail(output, errno);
    char *before = map_text(output, file.st_size);
    size_t size;
    const Blob text = output->restored.bytes ? output->restored : (Blob){before, file.st_size};
    output->earlier.whole = text.size; // with the rows that this run has added
    char *after = resume_rewrite(text.bytes, output->format, &output->earlier, &size);
    free(output->restored.bytes);
    output->restored = (Blob){0};
    munmap(before, file.st_size);
    replace_file(output, after, size, file.st_mode);
    free(after);
}

void output_expect(Output *output, const Row *row) {
    if (output->format == REPORT_TABLE)
        table_widen(&output->widths, row);
}

void output_begin(Output *output) {
    if (output->is_torn && ftruncate(output->file, (off_t)output->earlier.whole))
        fail(output, errno);
    if (output->is_torn)
        notice("the last line of %s was cut short, so it is dropped", output->name);
    if (output->format == REPORT_CSV && !output->earlier.has_header)
        write_line(output, report_header(REPORT_CSV));
}

void output_row(Output *output, const Row *row, Finished *replaced) {
    if (output->format == REPORT_TABLE) {
        LIST_ADD(&output->held, Row) = *row;
        return;
    }
    const bool replaces = replaced && replaced->is_open;
    // The file is left as it is for as long as its skipped cases are skipped again.
    if (replaces && row->result.status == STATUS_SKIPPED && row->result.parts <= replaced->parts) {
        replaced->is_open = false;
        return;
    }
    if (replaces || output->earlier.lacks_new_columns || output->restored.bytes)
        rewrite(output);
    write_line(output, report_row(output->format, row));
}

// A table that has to grow gets its header again.
void output_end_case(Output *output) {
    List *held = &output->held;
    for (int i = 0; i < held->count; i++)
        if (table_widen(&output->widths, &LIST_AT(held, Row, i)))
            output->has_table_header = false;
    for (int i = 0; i < held->count; i++) {
        if (!output->has_table_header)
            write_line(output, table_header(output->widths));
        output->has_table_header = true;
        write_line(output, table_row(output->widths, &LIST_AT(held, Row, i)));
    }
    held->count = 0;
}

void output_close(Output *output) {
    resume_free(&output->earlier);
    free(output->restored.bytes);
    free(output->held.items);
    // A network file system may report a failed write only now.
    if (output->file != STDOUT_FILENO && close(output->file))
        fail(output, errno);
}
