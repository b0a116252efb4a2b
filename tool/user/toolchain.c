#include "tool/user/toolchain.h"

#include "lib/base/hash.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/embedded.h"
#include "tool/user/draft.h"
#include "tool/user/launches.h"
#include "tool/user/overrides.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// The copy lies deep, or #include "../x.h" would look in the shared temporary folder first.
#define COPY_FOLDER "_/_/_/_/"

static const struct {
    const char *program, *files, *copy;
} languages[] = {[LANGUAGE_CUDA] = {"nvcc", "CUDA", COPY_FOLDER "kernel.cu"},
                 [LANGUAGE_CXX] = {"c++", "C++", COPY_FOLDER "kernel.cpp"},
                 [LANGUAGE_C] = {"cc", "C", COPY_FOLDER "kernel.c"}};

const char *embedded_text(const char *name) {
    int index = 0;
    while (strcmp(embedded_names[index], name) != 0)
        index++;
    return embedded_texts[index];
}

static void write_macros(FILE *copy, const Case *request) {
    const Tile tile = macro_tile(request);
    fprintf(copy, "#line 1 \"<options>\"\n");
    fprintf(copy, "#define GB_TILE_M %d\n#define GB_TILE_N %d\n#define GB_TILE_K %d\n", tile.m,
            tile.n, tile.k);
    for (const char *line = request->defines; *line; line = strchr(line, '\n') + 1) {
        const int name = (int)strcspn(line, "=\n"), length = (int)strcspn(line, "\n");
        fprintf(copy, "#define %.*s %.*s\n\n", name, line, MAX(length - name - 1, 0),
                line + name + 1);
    }
}

void toolchain_write(const Toolchain *toolchain, const char *includes, const char *before,
                     const char *after) {
    const Blob source = toolchain->source;
    Blob text;
    FILE *copy = draft_open(&text);
    if (toolchain->language == LANGUAGE_CUDA) {
        fputs(embedded_text("tool/user/prelude.cuh"), copy);
        fputs(embedded_text("tool/user/typed_copies.cuh"), copy);
    }
    fputs(includes, copy);
    fputs(before, copy);
    write_macros(copy, toolchain->request);
    fprintf(copy, "#line 1 \"%s\"\n", toolchain->shown_path);
    const size_t mark = strncmp(source.bytes, "\xEF\xBB\xBF", 3) ? 0 : 3;
    overrides_write(copy, source.bytes + mark, source.size - mark, toolchain->request->defines);
    fprintf(copy, "\n\n%s#line 1 \"<entry>\"\n%s", toolchain->appendix, after);
    fclose(copy);
    scratch_write(&toolchain->scratch, languages[toolchain->language].copy, text.bytes, text.size);
    free(text.bytes);
}

static void make_copy_folder(const Scratch *scratch) {
    char path[PATH_MAX];
    scratch_path(scratch, COPY_FOLDER, path);
    for (char *slash = path + strlen(scratch->path); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static void list_folders(Toolchain *toolchain) {
    const char *file = toolchain->request->kernel, *slash = strrchr(file, '/');
    Blob text;
    FILE *list = draft_open(&text);
    fprintf(list, "%.*s%c", slash ? (int)(slash + 1 - file) : 0, file, 0);
    toolchain->folder_count = 1;
    for (const char *line = toolchain->request->includes; *line; line = strchr(line, '\n') + 1) {
        fprintf(list, "%.*s/%c", (int)strcspn(line, "\n"), line, 0);
        toolchain->folder_count++;
    }
    fclose(list);
    toolchain->folders = text.bytes;
}

static const char *folder_at(const Toolchain *toolchain, int index) {
    const char *folder = toolchain->folders;
    while (index-- > 0)
        folder += strlen(folder) + 1;
    return folder;
}

static bool link_folders(const Toolchain *toolchain, Reason *why) {
    for (int i = 0; i < toolchain->folder_count; i++) {
        const char *folder = folder_at(toolchain, i);
        char name[64], target[PATH_MAX], link[PATH_MAX];
        TEXT_SET(name, LINK_PREFIX "%d", i);
        scratch_path(&toolchain->scratch, name, link);
        if (!realpath(*folder ? folder : ".", target) || symlink(target, link))
            return refuse(why, "cannot look for headers in %s: %s", folder, strerror(errno));
    }
    return true;
}

static uint64_t settings_hash(const Toolchain *toolchain) {
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                            "NVCC_CCBIN"};
    struct stat status = {0};
    stat(toolchain->program, &status);
    uint64_t hash = hash_text(hash_text(HASH_START, toolchain->program), toolchain->target);
    hash = hash_bytes(hash, &status.st_mtime, sizeof status.st_mtime);
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        hash = hash_text(hash, value ? value : "");
    }
    return hash;
}

bool toolchain_open(Toolchain *toolchain, const Case *request, Language language, int arch,
                    Reason *why) {
    *toolchain = (Toolchain){.request = request, .language = language};
    if (!program_find(languages[language].program, toolchain->program))
        return refuse(why, "%s, which compiles %s files, is not on PATH",
                      languages[language].program, languages[language].files);
    toolchain->source = read_file(request->kernel);
    if (!toolchain->source.bytes)
        return refuse(why, "cannot read %s: %s", request->kernel, strerror(errno));
    for (int i = 0; request->kernel[i]; i++) {
        const char at = request->kernel[i];
        toolchain->shown_path[i] = at < ' ' || at > '~' || at == '"' || at == '\\' ? '_' : at;
    }
    const char *features = arch >= 90 ? "a" : "";
    if (language == LANGUAGE_CUDA)
        TEXT_SET(toolchain->target, "arch=compute_%d%s,code=sm_%d%s", arch, features, arch,
                 features);
    toolchain->hash = settings_hash(toolchain);
    list_folders(toolchain);
    scratch_create(&toolchain->scratch);
    make_copy_folder(&toolchain->scratch);
    const char *header = embedded_text("include/gemmbench.h");
    scratch_write(&toolchain->scratch, "gemmbench.h", header, strlen(header));
    const bool linked = link_folders(toolchain, why);
    if (!linked)
        toolchain_close(toolchain);
    return linked;
}

void toolchain_close(const Toolchain *toolchain) {
    scratch_remove(&toolchain->scratch);
    free(toolchain->source.bytes);
    free(toolchain->folders);
}

// The toolkit's libraries need not be on the loader's path.
static void find_toolkit_libraries(const Toolchain *toolchain, char *option, size_t size) {
    char nvcc[PATH_MAX];
    if (!realpath(toolchain->program, nvcc))
        machine_failed("cannot find %s: %s", toolchain->program, strerror(errno));
    *strrchr(nvcc, '/') = '\0';
    text_set(option, size, "-Xlinker=-rpath=%s/../lib64:%s/../lib", nvcc, nvcc);
}

pid_t toolchain_start(const Toolchain *toolchain, const char *options, const char *output) {
    const bool is_cuda = toolchain->language == LANGUAGE_CUDA;
    Blob words;
    FILE *line = draft_open(&words);
    fprintf(line, "%s %s -o %s -I.", languages[toolchain->language].copy, options, output);
    if (toolchain->is_cxx20)
        fputs(" -std=c++20", line);
    if (is_cuda)
        fprintf(line, " -gencode %s --expt-relaxed-constexpr --extended-lambda -Xcompiler -iquote,",
                toolchain->target);
    fprintf(line, "%s" LINK_PREFIX "0", is_cuda ? "" : " -march=native -fopenmp -iquote ");
    for (int i = 1; i < toolchain->folder_count; i++)
        fprintf(line, " -I" LINK_PREFIX "%d", i);
    fclose(line);

    const char **command = allocate(words.size * sizeof *command), **next = command;
    char libraries[2 * PATH_MAX + 64], log[64], *rest = NULL;
    *next++ = toolchain->program;
    if (is_cuda) {
        find_toolkit_libraries(toolchain, libraries, sizeof libraries);
        *next++ = libraries;
    }
    for (char *word = words.bytes; (*next++ = strtok_r(word, " ", &rest));)
        word = NULL;
    TEXT_SET(log, "%s.log", output);
    const pid_t run = scratch_start(&toolchain->scratch, command, log, true);
    free(command);
    free(words.bytes);
    return run;
}

char *toolchain_messages(const Toolchain *toolchain, const char *output) {
    char name[64];
    TEXT_SET(name, "%s.log", output);
    const Blob log = scratch_read(&toolchain->scratch, name);
    Blob text;
    FILE *stream = draft_open(&text);
    for (char *at = log.bytes, *end = NULL; at && *at; at++) {
        const long folder = strncmp(at, LINK_PREFIX, strlen(LINK_PREFIX))
                                ? -1
                                : strtol(at + strlen(LINK_PREFIX), &end, 10);
        if (folder >= 0 && folder < toolchain->folder_count && *end == '/') {
            fputs(folder_at(toolchain, (int)folder), stream);
            at = end;
        } else {
            fputc(*at, stream);
        }
    }
    fclose(stream);
    free(log.bytes);
    return text.bytes;
}
