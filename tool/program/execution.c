#include "tool/program/execution.h"

#include "lib/base/clock.h"
#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/program/pipeline.h"
#include "tool/program/recorder_image.h"
#include "tool/program/source.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXECUTABLE "program"
#define RECORDING ".recording"
#define OUTPUT ".output"

#define POLL_SECONDS 0.2
#define RECORDING_BYTE_LIMIT (16 << 20)
#define OUTPUT_BYTE_LIMIT (256 << 20)

enum { SHOWN_LINES = 6, SHOWN_COLUMNS = 160, VERDICT_BYTES = 4096 };

// How long the program may yet take depends on what there is still to see.
typedef struct {
    bool has_launched;
    double seconds;       // from its start, or from its first launch
    double quiet_seconds; // with no call of CUDA
} Patience;

static const Patience before_any_launch = {false, 30, INFINITY};
static const Patience with_kernels_to_come = {true, 14, 8};
static const Patience for_the_result = {true, 6, 4};
// Only its own check, or more of the same, can be left.
static const Patience after_the_result = {true, 6, 1};

static size_t file_bytes(const Scratch *scratch, const char *name) {
    char path[PATH_MAX];
    struct stat status = {0};
    scratch_path(scratch, name, path);
    stat(path, &status);
    return status.st_size;
}

static Patience patience_for(const Scratch *scratch, const Compiled *compiled, double timeout) {
    const Blob text = scratch_read(scratch, RECORDING);
    Program program = {compiled, .recording = recording_parse(text.bytes ? text.bytes : "")};
    bool launched = false, has_result = false, shares_memory = false, in_a_kernel = false;
    for (int i = 0; i < program.recording.count; i++) {
        const Event *event = &program.recording.events[i];
        shares_memory |= event->memory == MEMORY_MANAGED;
        has_result |=
            is_download(&program.recording, i) || (event->kind == EVENT_WAIT && shares_memory);
        in_a_kernel = event->kind == EVENT_LAUNCH || (in_a_kernel && event->kind != EVENT_END);
        if (program_kernel(&program, i)) {
            launched = true;
            has_result = false;
        }
    }
    Patience patience = !launched                       ? before_any_launch
                        : kernel_not_launched(&program) ? with_kernels_to_come
                        : has_result                    ? after_the_result
                                                        : for_the_result;
    patience.seconds = fmax(patience.seconds, timeout);
    patience.quiet_seconds = in_a_kernel ? INFINITY : fmax(patience.quiet_seconds, timeout);
    recording_free(&program.recording);
    free(text.bytes);
    return patience;
}

// False if it had to be stopped.
static bool await_program(pid_t child, const Scratch *scratch, const Compiled *compiled,
                          double timeout, int *status) {
    double start = clock_seconds(), last_growth = start, last_look = start;
    size_t bytes = 0;
    Patience patience = patience_for(scratch, compiled, timeout);
    while (waitpid(child, status, WNOHANG) != child) {
        usleep(5000);
        const double now = clock_seconds();
        if (now - last_look < POLL_SECONDS)
            continue;
        if (bytes != file_bytes(scratch, RECORDING)) {
            bytes = file_bytes(scratch, RECORDING);
            last_growth = now;
            const bool had_launched = patience.has_launched;
            patience = patience_for(scratch, compiled, timeout);
            start = patience.has_launched && !had_launched ? now : start;
        }
        last_look = clock_seconds();
        if (now - start > patience.seconds || now - last_growth > patience.quiet_seconds ||
            bytes > RECORDING_BYTE_LIMIT || file_bytes(scratch, OUTPUT) > OUTPUT_BYTE_LIMIT) {
            kill(child, SIGKILL);
            waitpid(child, status, 0);
            return false;
        }
    }
    return true;
}

// Its first lines and its last, with nothing that could steer a terminal.
static void show_output(const char *path, Blob output) {
    int lines = 0;
    for (size_t i = 0; i < output.size; i++)
        lines += output.bytes[i] == '\n' || i + 1 == output.size;
    if (lines)
        notice("%s printed:", path);
    const char *at = output.bytes, *end = at + output.size;
    for (int line = 0; line < lines; line++) {
        const char *next = memchr(at, '\n', end - at);
        const int length = (int)((next ? next : end) - at);
        if (line < SHOWN_LINES || line >= lines - SHOWN_LINES) {
            char shown[SHOWN_COLUMNS + 1] = "";
            for (int i = 0; i < MIN(length, SHOWN_COLUMNS); i++)
                shown[i] = (uint8_t)at[i] < ' ' || at[i] == 127 ? ' ' : at[i];
            fprintf(stderr, "  | %s%s\n", shown, length > SHOWN_COLUMNS ? "..." : "");
        } else if (line == SHOWN_LINES) {
            fprintf(stderr, "  | ... %d more lines ...\n", lines - 2 * SHOWN_LINES);
        }
        at += length + 1;
    }
}

static Event ending_of(bool ended, int status, Blob output) {
    const char *words =
        output.bytes ? output.bytes + output.size - MIN(output.size, VERDICT_BYTES) : "";
    const int signal_number = ended && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const int code = ended && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    // A failed assert() or an exception is the program's verdict, not a crash.
    const bool gave_up = signal_number == SIGABRT && !strstr(words, "corrupt") &&
                         !strstr(words, "free():") && !strstr(words, "malloc") &&
                         !strstr(words, "smashing") && !strstr(words, "munmap_chunk");
    if (signal_number && !gave_up)
        return (Event){.value = ENDING_KILLED, .error = signal_number};
    if (!ended)
        return (Event){.value = ENDING_STOPPED};
    return (Event){.value = (code && !mentions(words, TOPIC_PASSED)) || gave_up ||
                                    mentions(words, TOPIC_FAILED)
                                ? ENDING_FAILED
                            : mentions(words, TOPIC_PASSED) ? ENDING_PASSED
                                                            : ENDING_EXITED,
                   .error = gave_up ? 128 + SIGABRT : code};
}

static void write_files(const Scratch *scratch, const Compiled *compiled, Blob recorder) {
    char path[PATH_MAX];
    scratch_write(scratch, ".recorder.so", recorder.bytes, recorder.size);
    scratch_write(scratch, EXECUTABLE, compiled->executable.bytes, compiled->executable.size);
    scratch_path(scratch, EXECUTABLE, path);
    chmod(path, 0700);
    const size_t size = compiled->variable_count * sizeof(Variable) + 1;
    char *symbols = allocate(size);
    for (int i = 0; i < compiled->variable_count; i++)
        text_append(symbols, size, "%s\n", compiled->variables[i].symbol);
    scratch_write(scratch, ".symbols", symbols, strlen(symbols));
    free(symbols);
}

static pid_t start_program(const Scratch *scratch, const Case *request, const Device *device) {
    char settings[6][PATH_MAX + 64];
    TEXT_SET(settings[0], "CUDA_INJECTION64_PATH=%s/.recorder.so", scratch->path);
    TEXT_SET(settings[1], RECORDING_VARIABLE "=%s/" RECORDING, scratch->path);
    TEXT_SET(settings[2], SYMBOLS_VARIABLE "=%s/.symbols", scratch->path);
    // glibc then fills what malloc() gives with the complement.
    TEXT_SET(settings[3], "MALLOC_PERTURB_=%d", ~UNSET_BYTE & 255);
    TEXT_SET(settings[4], "LD_PRELOAD=./.recorder.so");
    TEXT_SET(settings[5], "CUDA_VISIBLE_DEVICES=%s", device->uuid);
    const char **command =
        allocate((request->argument_count + COUNT_OF(settings) + 3) * sizeof *command);
    const char **next = command, *argument = request->arguments;
    *next++ = "/usr/bin/env";
    // GPU 0 is the program's default too.
    for (int i = 0; i < COUNT_OF(settings) - (request->device == 0); i++)
        *next++ = settings[i];
    *next++ = "./" EXECUTABLE;
    for (int i = 0; i < request->argument_count; i++, argument += strlen(argument) + 1)
        *next++ = argument;
    const pid_t child = scratch_start(scratch, command, OUTPUT, false);
    free(command);
    return child;
}

char *execute_program(const Case *request, const Compiled *compiled, const Device *device,
                      Reason *why) {
    Blob recorder;
    recorder.bytes = (char *)recorder_image(&recorder.size);
    if (!recorder.bytes) {
        refuse(why, "watching main() needs CUPTI and CUDA 12.4 or later, which this build lacked");
        return NULL;
    }
    Scratch scratch;
    scratch_create(&scratch);
    write_files(&scratch, compiled, recorder);
    int status = 0;
    const bool ended = await_program(start_program(&scratch, request, device), &scratch, compiled,
                                     request->timeout, &status);
    const Blob output = scratch_read(&scratch, OUTPUT), raw = scratch_read(&scratch, RECORDING);
    show_output(request->kernel, output);
    const Event ending = ending_of(ended, status, output);
    char *events =
        recording_with_places(raw.bytes ? raw.bytes : "", &scratch, EXECUTABLE, request->kernel);
    const size_t size = strlen(events) + 64;
    char *text = allocate(size);
    text_set(text, size, "%sexit value=%d error=%d\n", events, (int)ending.value,
             (int)ending.error);
    free(events);
    free(raw.bytes);
    free(output.bytes);
    scratch_remove(&scratch);
    return text;
}
