// A private temporary folder that ends with this process, and programs run inside it without a
// shell.
#pragma once

#include "lib/base/cache.h"
#include "lib/base/text.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    char path[PATH_MAX];
    pid_t janitor;
    int lifeline;
} Scratch;

// A failure to create or write ends in machine_failed().
void scratch_create(Scratch *scratch);
void scratch_remove(const Scratch *scratch);
void scratch_path(const Scratch *scratch, const char *name, char path[PATH_MAX]);
void scratch_write(const Scratch *scratch, const char *name, const void *data, size_t size);
// A 0 follows the bytes. They are NULL, and errno says why, if there is no such regular file.
Blob scratch_read(const Scratch *scratch, const char *name);
Blob read_file(const char *path);

// Starts a program, whose path is command[0], with its output going to the file `log`. It cannot
// outlive the calling thread. `stays` promises that it will not change its working folder.
pid_t scratch_start(const Scratch *scratch, const char *const *command, const char *log,
                    bool stays);
// Whether it succeeded. It is killed after `seconds`, unless that is 0.
bool program_wait(pid_t program, double seconds);

// Looks in the CUDA Toolkit that this program was built with, then along PATH.
bool program_find(const char *name, char path[PATH_MAX]);
