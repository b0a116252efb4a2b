#include "user/scratch.h"

#include "core/clock.h"
#include "core/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef CUDA_HOME
#define CUDA_HOME "/nonexistent"
#endif

void scratch_create(Scratch *scratch) {
    const char *parent = getenv("TMPDIR");
    TEXT_SET(scratch->path, "%s/gemmbench-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    if (!mkdtemp(scratch->path))
        machine_failed("cannot create %s: %s", scratch->path, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void scratch_remove(const Scratch *scratch) {
    // FTW_PHYS: the folder may hold a link to the user's own.
    nftw(scratch->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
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
static const char **child_environment(void) {
    size_t count = 0;
    while (environ[count])
        count++;
    const char **variables = allocate((count + 3) * sizeof *variables), **next = variables;
    *next++ = "TMPDIR=.";
    *next++ = "LC_ALL=C";
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", 7) != 0 && strncmp(environ[i], "LC_ALL=", 7) != 0)
            *next++ = environ[i];
    return variables;
}

pid_t scratch_start(const Scratch *scratch, const char *const *command, const char *log) {
    const char **variables = child_environment();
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
    const double deadline = clock_seconds() + seconds;
    for (;;) {
        int status = 0;
        const pid_t ended = waitpid(program, &status, seconds > 0 ? WNOHANG : 0);
        if (ended == program)
            return WIFEXITED(status) && WEXITSTATUS(status) == 0;
        if (ended < 0 && errno != EINTR)
            return false;
        if (seconds > 0 && clock_seconds() > deadline)
            kill(program, SIGKILL);
        usleep(5000);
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
