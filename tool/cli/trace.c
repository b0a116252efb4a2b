#include "tool/cli/trace.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/user/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_VARIABLES "CUBLASLT_LOG_"
#define LOG_PREFIX "cublas."

// This process's environment with the log's variables replaced, since its own cuBLAS must not log.
static List logging_environment(char *file_variable) {
    List variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, LOG_VARIABLES, strlen(LOG_VARIABLES)) != 0)
            LIST_ADD(&variables, char *) = *variable;
    LIST_ADD(&variables, char *) = LOG_VARIABLES "LEVEL=2";
    LIST_ADD(&variables, char *) = file_variable;
    LIST_ADD(&variables, char *) = NULL;
    return variables;
}

// Unlike an ignored signal, a caught one is back to its default in the command.
static void outlive(int signal_number) {
    (void)signal_number;
}

// Ctrl-C ends the command alone, so a few steps of a long run are enough for a trace.
static bool run_logged(char **command, const Scratch *scratch, Reason *why) {
    char variable[PATH_MAX + 64];
    // cuBLASLt replaces %i by the process's number.
    TEXT_SET(variable, LOG_VARIABLES "FILE=%s/" LOG_PREFIX "%%i", scratch->path);
    const List environment = logging_environment(variable);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    signal(SIGCHLD, SIG_DFL); // if it were ignored, there would be no status to wait for
    const sighandler_t on_interrupt = signal(SIGINT, outlive);
    const sighandler_t on_file_limit = signal(SIGXFSZ, outlive);
    pid_t child;
    int status = 0;
    const int error = posix_spawnp(&child, *command, &actions, NULL, command, environment.items);
    if (!error)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    signal(SIGINT, on_interrupt);
    signal(SIGXFSZ, on_file_limit);
    posix_spawn_file_actions_destroy(&actions);
    free(environment.items);
    if (status)
        notice("the command ended with %s %d, so its products may be incomplete",
               WIFEXITED(status) ? "exit code" : "signal",
               WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    return !error || refuse(why, "cannot run '%.200s': %s", *command, strerror(error));
}

static int is_log(const struct dirent *entry) {
    return !strncmp(entry->d_name, LOG_PREFIX, strlen(LOG_PREFIX));
}

static bool read_logs(Workload *workload, const Scratch *scratch, const Settings *settings,
                      Reason *why) {
    struct dirent **logs;
    const int count = scandir(scratch->path, &logs, is_log, versionsort);
    if (count < 0)
        machine_failed("cannot read %s: %s", scratch->path, strerror(errno));
    bool read = true;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        scratch_path(scratch, logs[i]->d_name, path);
        read = read && workload_read(workload, path, settings, why);
        free(logs[i]);
    }
    free(logs);
    return read;
}

bool trace_command(Workload *workload, const Settings *settings, Reason *why) {
    Scratch scratch;
    scratch_create(&scratch);
    const bool read = run_logged(settings->command, &scratch, why) &&
                      read_logs(workload, &scratch, settings, why);
    scratch_remove(&scratch);
    return read &&
           (workload->products.count ||
            refuse(why, "'%.200s' made no product through cuBLAS or cuBLASLt", *settings->command));
}
