#include "tool/user/nvcc.h"

#include "lib/base/hash.h"
#include "tool/base/watch.h"
#include "tool/machine/gpu/embedded.h"
#include "tool/user/launches.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// The copy lies deep, or #include "../x.h" would look in the shared temporary folder first.
#define COPY "_/_/_/_/kernel.cu"
#define FOLDER_LINK "gemmbench-folder"

static const char *embedded_text(const char *name) {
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

static void write_copy(const Nvcc *nvcc, const Case *request, Blob source) {
    Blob text = {0};
    FILE *copy = open_memstream(&text.bytes, &text.size);
    if (!copy)
        machine_failed("out of host memory");
    fputs(embedded_text("tool/user/prelude.cuh"), copy);
    write_macros(copy, request);
    fputs("#line 1 \"", copy);
    for (const char *at = request->kernel; *at; at++)
        fputc(*at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? '_' : *at, copy);
    fputs("\"\n", copy);
    const size_t mark = strncmp(source.bytes, "\xEF\xBB\xBF", 3) ? 0 : 3;
    fwrite(source.bytes + mark, 1, source.size - mark, copy);
    if (strchr(request->entry, '<'))
        fprintf(copy, "\n\n#line 1 \"<entry>\"\n__device__ auto " ENTRY_VARIABLE " = &%s;\n",
                request->entry);
    fclose(copy);

    char path[PATH_MAX];
    scratch_path(&nvcc->scratch, COPY, path);
    for (char *slash = path + strlen(nvcc->scratch.path); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    scratch_write(&nvcc->scratch, COPY, text.bytes, text.size);
    free(text.bytes);
}

static void link_folder(Nvcc *nvcc, const char *file) {
    const char *slash = strrchr(file, '/');
    TEXT_SET(nvcc->folder, "%.*s", slash ? (int)(slash + 1 - file) : 0, file);
    char target[PATH_MAX], link[PATH_MAX];
    scratch_path(&nvcc->scratch, FOLDER_LINK, link);
    if (!realpath(slash ? nvcc->folder : ".", target) || symlink(target, link))
        machine_failed("cannot link to the folder of %s: %s", file, strerror(errno));
}

static uint64_t settings_hash(const Nvcc *nvcc) {
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                            "NVCC_CCBIN"};
    struct stat status = {0};
    stat(nvcc->program, &status);
    uint64_t hash = hash_text(hash_text(HASH_START, nvcc->program), nvcc->target);
    hash = hash_bytes(hash, &status.st_mtime, sizeof status.st_mtime);
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        hash = hash_text(hash, value ? value : "");
    }
    return hash;
}

bool nvcc_open(Nvcc *nvcc, const Case *request, int arch, Reason *why) {
    if (!program_find("nvcc", nvcc->program))
        return refuse(why, "nvcc, which compiles .cu files, is not on PATH");
    const Blob source = read_file(request->kernel);
    if (!source.bytes)
        return refuse(why, "cannot read %s: %s", request->kernel, strerror(errno));
    const char *features = arch >= 90 ? "a" : "";
    TEXT_SET(nvcc->target, "arch=compute_%d%s,code=sm_%d%s", arch, features, arch, features);
    nvcc->hash = settings_hash(nvcc);
    scratch_create(&nvcc->scratch);
    const char *header = embedded_text("include/gemmbench.h");
    scratch_write(&nvcc->scratch, "gemmbench.h", header, strlen(header));
    link_folder(nvcc, request->kernel);
    write_copy(nvcc, request, source);
    free(source.bytes);
    return true;
}

void nvcc_close(const Nvcc *nvcc) {
    scratch_remove(&nvcc->scratch);
}

pid_t nvcc_start(const Nvcc *nvcc, const char *options, const char *output) {
    char words[512], log[64], *rest = NULL;
    TEXT_SET(words, "%s -gencode %s --expt-relaxed-constexpr -I. -Xcompiler -iquote,%s %s -o %s",
             options, nvcc->target, FOLDER_LINK, COPY, output);
    TEXT_SET(log, "%s.log", output);
    const char *command[32] = {nvcc->program};
    for (int i = 1; i < COUNT_OF(command) - 1; i++)
        command[i] = strtok_r(i == 1 ? words : NULL, " ", &rest);
    return scratch_start(&nvcc->scratch, command, log, true);
}

char *nvcc_messages(const Nvcc *nvcc, const char *output) {
    char name[64];
    TEXT_SET(name, "%s.log", output);
    const Blob log = scratch_read(&nvcc->scratch, name);
    Blob text = {0};
    FILE *stream = open_memstream(&text.bytes, &text.size);
    if (!stream)
        machine_failed("out of host memory");
    for (const char *at = log.bytes; at && *at;) {
        const bool link = !strncmp(at, FOLDER_LINK "/", strlen(FOLDER_LINK "/"));
        link ? fputs(nvcc->folder, stream) : fputc(*at, stream);
        at += link ? strlen(FOLDER_LINK "/") : 1;
    }
    fclose(stream);
    free(log.bytes);
    return text.bytes;
}
