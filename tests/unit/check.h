// Assertions for the unit programs. The first that fails names its line and ends the program.
#pragma once

#include <stdio.h>
#include <stdlib.h>

// What follows the condition is a printf message, for saying which case of a loop failed.
// It skips the exit handlers, which would tear libraries down under threads that still use them.
#define CHECK_THAT(condition, ...)                                                                 \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: ", __FILE__, __LINE__);                                        \
            fprintf(stderr, __VA_ARGS__);                                                          \
            fputc('\n', stderr);                                                                   \
            _Exit(EXIT_FAILURE);                                                                   \
        }                                                                                          \
    } while (0)

#define CHECK(condition) CHECK_THAT(condition, "failed: %s", #condition)

// Ends a program that cannot run on this machine. pytest shows it as skipped, with the reason.
static inline _Noreturn void skip_test(const char *reason) {
    fputs(reason, stderr);
    exit(77);
}
