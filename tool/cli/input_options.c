// The options that name the user's own matrices.
#include "tool/cli/settings.h"

#include "lib/base/hash.h"
#include "tool/check/npy.h"

#include <errno.h>
#include <stdio.h>

typedef struct {
    char path[sizeof((Case){0}.input_paths[0])];
    uint64_t hash;
} HashedFile;

static bool hash_file(const char *path, HashedFile *hashed, Reason *why) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return refuse(why, "cannot read '%.200s': %s", path, strerror(errno));
    char chunk[1 << 16];
    hashed->hash = HASH_START;
    while (!feof(file) && !ferror(file))
        hashed->hash = hash_bytes(hashed->hash, chunk, fread(chunk, 1, sizeof chunk, file));
    const bool read =
        !ferror(file) || refuse(why, "cannot read '%.200s': %s", path, strerror(errno));
    fclose(file);
    TEXT_SET(hashed->path, "%s", path);
    return read;
}

static bool set_input(Settings *settings, Operand operand, const char *path, Reason *why) {
    static HashedFile latest[2]; // lines of cases tend to name one file again and again
    HashedFile *hashed = &latest[operand];
    NpyHeader header;
    if (strlen(path) >= sizeof hashed->path)
        return refuse(why, "the limit for a path is %zu bytes", sizeof hashed->path - 1);
    if (!npy_read_header(path, &header, why) ||
        (strcmp(hashed->path, path) != 0 && !hash_file(path, hashed, why)))
        return false;
    TEXT_SET(settings->common.input_paths[operand], "%s", path);
    settings->input_hashes[operand] = hashed->hash;
    settings->common.input_hash =
        hash_bytes(HASH_START, settings->input_hashes, sizeof settings->input_hashes);
    return true;
}

bool set_input_a(Settings *settings, const char *text, Reason *why) {
    return set_input(settings, OPERAND_A, text, why);
}

bool set_input_b(Settings *settings, const char *text, Reason *why) {
    return set_input(settings, OPERAND_B, text, why);
}
