#include "tool/python/installation.h"

#include "tool/base/watch.h"
#include "tool/python/embed.h"
#include "tool/python/gpu/cuda.h"
#include "tool/user/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OLDEST_MINOR 9

EMBED(locate)

bool python_locate(Message *place, Reason *why) {
    char version[16];
    TEXT_SET(version, "%d", gpu_toolkit_version());
    const char *const command[] = {"python3", "-c", adapter_locate, version, NULL};
    int ends[2];
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC))
        machine_failed("cannot start python3: %s", strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error =
        posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    *place = (Message){0};
    place->size = fread(place->bytes, 1, sizeof place->bytes - 1, output);
    fclose(output);
    if (error)
        return refuse(why, "a Python file needs python3 on PATH: %s", strerror(error));
    program_wait(child, 0);
    const char *program = message_text(place, "program");
    if (!*program)
        return refuse(why, "the python3 on PATH does not run");
    if (message_number(place, "minor") < OLDEST_MINOR)
        return refuse(why, "%s is older than Python 3.%d", program, OLDEST_MINOR);
    return *message_text(place, "library") ||
           refuse(why,
                  "%s has no shared library: install the package libpython3.%s, or use a Python "
                  "that was configured with --enable-shared",
                  program, message_text(place, "minor"));
}

void python_adopt_newer_cuda(char *const *argv) {
    Message place;
    char self[PATH_MAX] = "";
    if (!python_locate(&place, NULL) || !*message_text(&place, "library_path") ||
        readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return;
    setenv("LD_LIBRARY_PATH", message_text(&place, "library_path"), true);
    execv(self, argv);
}
