#include "lib/base/cache.h"

#include "lib/base/hash.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Entries are code that we run, so the folder must be ours alone.
static bool entry_path(uint64_t key, char path[PATH_MAX]) {
    const char *cache_home = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache_home && *cache_home == '/')
        text_set(path, PATH_MAX, "%s", cache_home);
    else if (home)
        text_set(path, PATH_MAX, "%s/.cache", home);
    else
        return false;
    mkdir(path, S_IRWXU);
    text_append(path, PATH_MAX, "/gemmbench");
    mkdir(path, S_IRWXU);
    struct stat folder;
    if (stat(path, &folder) || folder.st_uid != geteuid() || folder.st_mode & (S_IRWXG | S_IRWXO))
        return false;
    text_append(path, PATH_MAX, "/%016" PRIx64, key);
    return true;
}

bool cache_load(uint64_t key, Blob *blob) {
    char path[PATH_MAX];
    FILE *file = entry_path(key, path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    struct stat entry;
    uint64_t checksum;
    bool whole = !fstat(fileno(file), &entry) && fread(&checksum, sizeof checksum, 1, file) == 1;
    if (whole) {
        const size_t size = entry.st_size - sizeof checksum;
        char *bytes = malloc(size);
        whole = bytes && fread(bytes, 1, size, file) == size &&
                hash_bytes(key, bytes, size) == checksum;
        if (whole)
            *blob = (Blob){bytes, size};
        else
            free(bytes);
    }
    fclose(file);
    return whole;
}

void cache_store(uint64_t key, Blob blob) {
    char path[PATH_MAX], draft[PATH_MAX];
    if (!entry_path(key, path))
        return;
    TEXT_SET(draft, "%s.XXXXXX", path);
    const int file = mkstemp(draft);
    if (file < 0)
        return;
    const uint64_t checksum = hash_bytes(key, blob.bytes, blob.size);
    const bool written = write(file, &checksum, sizeof checksum) == sizeof checksum &&
                         write(file, blob.bytes, blob.size) == (ssize_t)blob.size;
    if (close(file) || !written || rename(draft, path))
        unlink(draft);
}
