// Runs a compiler on a user's source.
//
// nvcc passes its arguments to a shell of its own, so none of the user's text may be among them.
// It compiles a copy in a scratch folder, with the macros written at its top and links to the
// user's folders for includes. The C and C++ compilers are run in the same way.
#pragma once

#include "tool/base/case.h"
#include "tool/user/language.h"
#include "tool/user/scratch.h"

// The paths by which the compiler reaches the user's headers all start with this.
#define LINK_PREFIX "gemmbench-folder-"

typedef struct {
    const Case *request;
    Language language;
    Blob source;
    char appendix[4096]; // code of ours that counts as the end of the file
    Scratch scratch;
    char program[PATH_MAX];
    char shown_path[sizeof((Case){0}.kernel)]; // the file's, as the compiler is told it
    char *folders; // the file's own and then those of -I, each with a slash and a terminator
    int folder_count;
    char target[64];
    bool is_cxx20; // not the compiler's own dialect
    uint64_t hash; // of the compiler and its settings
} Toolchain;

// Unless this fails, toolchain_close() must follow. The request must last until then.
bool toolchain_open(Toolchain *toolchain, const Case *request, Language language, int arch,
                    Reason *why);
void toolchain_close(const Toolchain *toolchain);

// Writes the copy that later runs compile, with our own text before and after the user's.
void toolchain_write(const Toolchain *toolchain, const char *includes, const char *before,
                     const char *after);
// `options` is a few words with spaces between. The product is the scratch file `output`.
pid_t toolchain_start(const Toolchain *toolchain, const char *options, const char *output);
// What that run printed, with the user's own paths. The caller frees it.
char *toolchain_messages(const Toolchain *toolchain, const char *output);

// A file of ours that is built into the program.
const char *embedded_text(const char *name);
