#include "tool/user/scratch.h"

#include "lib/base/clock.h"
#include "tool/base/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef CUDA_HOME
#define CUDA_HOME "/nonexistent"
#endif

// The folder is removed by a process that outlives any kill of ours, once our end of a pipe closes.
static int start_janitor(Scratch *scratch) {
    const char *const command[] = {"sh", "-c", "read -r _; exec rm -rf -- \"$0\"", scratch->path,
                                   NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    const int error = posix_spawn(&scratch->janitor, "/bin/sh", &actions, &attributes,
                                  (char *const *)command, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    scratch->lifeline = ends[1];
    return error;
}

void scratch_create(Scratch *scratch) {
    const char *parent = getenv("TMPDIR");
    TEXT_SET(scratch->path, "%s/gemmbench-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    const int error = mkdtemp(scratch->path) ? start_janitor(scratch) : errno;
    if (error)
        machine_failed("cannot create %s: %s", scratch->path, strerror(error));
}

void scratch_remove(const Scratch *scratch) {
    close(scratch->lifeline);
    program_wait(scratch->janitor, 0);
}

void scratch_path(const Scratch *scratch, const char *name, char path[PATH_MAX]) {
    text_set(path, PATH_MAX, "%s/%s", scratch->path, name);
}

void scratch_write(const Scratch *scratch, const char *name, const void *data, size_t size) {
    char path[PATH_MAX];
    scratch_path(scratch, name, path);
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file))
        machine_failed("cannot write %s: %s", path, strerror(errno));
}

Blob read_file(const char *path) {
    Blob blob = {0};
    struct stat status;
    if (stat(path, &status))
        return blob;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    FILE *file = S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (file) {
        blob.bytes = allocate(status.st_size + 1);
        blob.size = fread(blob.bytes, 1, status.st_size, file);
        fclose(file);
    }
    return blob;
}

Blob scratch_read(const Scratch *scratch, const char *name) {
    char path[PATH_MAX];
    scratch_path(scratch, name, path);
    return read_file(path);
}

// Ours, but with temporary files kept in the folder and messages in the language that we parse.
static const char **child_environment(const char *temporary) {
    size_t count = 0;
    while (environ[count])
        count++;
    const char **variables = allocate((count + 3) * sizeof *variables), **next = variables;
    *next++ = temporary;
    *next++ = "LC_ALL=C";
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", 7) != 0 && strncmp(environ[i], "LC_ALL=", 7) != 0)
            *next++ = environ[i];
    return variables;
}

pid_t scratch_start(const Scratch *scratch, const char *const *command, const char *log,
                    bool stays) {
    // nvcc hands this path to a shell, so it is relative where it can be.
    char temporary[PATH_MAX + 8];
    TEXT_SET(temporary, "TMPDIR=%s", stays ? "." : scratch->path);
    const char **variables = child_environment(temporary);
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        const int output =
            chdir(scratch->path) ? -1 : open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
        if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
            execve(command[0], (char *const *)command, (char *const *)variables);
        _exit(127);
    }
    free(variables);
    if (child < 0)
        machine_failed("cannot start %s: %s", command[0], strerror(errno));
    return child;
}

bool program_wait(pid_t program, double seconds) {
    for (double waited = 0;;) {
        const double start = clock_seconds();
        int status = 0;
        const pid_t ended = waitpid(program, &status, seconds > 0 ? WNOHANG : 0);
        if (ended == program)
            return WIFEXITED(status) && WEXITSTATUS(status) == 0;
        if (ended < 0 && errno != EINTR)
            return false;
        if (seconds > 0 && waited > seconds)
            kill(program, SIGKILL);
        usleep(5000);
        // A longer step is a pause of this process, and not the program's doing.
        waited += fmin(clock_seconds() - start, 0.1);
    }
}

bool program_find(const char *name, char path[PATH_MAX]) {
    const char *search = getenv("PATH");
    char folders[8192];
    TEXT_SET(folders, "%s/bin:%s", CUDA_HOME, search ? search : "");
    char *rest = NULL;
    for (char *folder = strtok_r(folders, ":", &rest); folder;
         folder = strtok_r(NULL, ":", &rest)) {
        text_set(path, PATH_MAX, "%s/%s", folder, name);
        if (*folder == '/' && !access(path, X_OK))
            return true;
    }
    return false;
}
