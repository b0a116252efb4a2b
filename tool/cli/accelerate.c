#include "tool/cli/accelerate.h"

#include "lib/preload/names.h"
#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/cli/tally.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// As a shell has them.
enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

// It lies in the build's folder, or in an installation's lib.
static bool find_library(char path[PATH_MAX]) {
    static const char *const folders[] = {BUILD_FROM_PROGRAM, "../lib"};
    char program[PATH_MAX], candidate[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    const char *home = dirname(program);
    for (int i = 0; i < COUNT_OF(folders); i++) {
        TEXT_SET(candidate, "%s/%s/" PRELOAD_LIBRARY, home, folders[i]);
        if (realpath(candidate, path))
            return true;
    }
    return false;
}

static void append_to_variable(const char *name, const char *item) {
    const char *old = getenv(name);
    char *value;
    if (asprintf(&value, "%s%s%s", old ? old : "", old && *old ? ":" : "", item) < 0 ||
        setenv(name, value, true))
        machine_failed("out of host memory");
    free(value);
}

int accelerate_command(char **command) {
    char path[PATH_MAX], process[16];
    if (!command) {
        notice("--accelerate: it needs a command, as in --accelerate -- python3 train.py");
        return EXIT_USAGE;
    }
    if (!find_library(path))
        machine_failed("--accelerate: " PRELOAD_LIBRARY " is missing; it is built and installed "
                       "with gemmbench, where there is a CUDA Toolkit");
    if (strpbrk(path, ":;"))
        machine_failed("--accelerate: the loader takes no path with : or ; in it, as %s is", path);
    // LD_PRELOAD splits at a space, and the search path does not.
    const bool has_space = strchr(path, ' ');
    append_to_variable("LD_PRELOAD", has_space ? PRELOAD_LIBRARY : path);
    if (has_space)
        append_to_variable("LD_LIBRARY_PATH", dirname(path));
    TEXT_SET(process, "%d", (int)getpid());
    setenv(COMMAND_VARIABLE, process, true);

    execvp(*command, command);
    const int error = errno;
    blank_controls(*command);
    notice("--accelerate: cannot run '%.200s': %s", *command, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
