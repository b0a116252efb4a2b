#include "lib/base/cache.h"

#include "lib/base/hash.h"
#include "lib/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// One store in so many looks at the whole folder.
#define STORES_PER_PRUNING 64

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
    if (whole)
        futimens(fileno(file), NULL);
    fclose(file);
    return whole;
}

typedef struct {
    char name[32];
    time_t used;
    off_t bytes;
} Entry;

// An entry, or the draft of one whose writer was killed.
static int is_ours(const struct dirent *file) {
    const size_t length = strlen(file->d_name);
    return strspn(file->d_name, "0123456789abcdef") == 16 &&
           (length == 16 || (length == 23 && file->d_name[16] == '.'));
}

static int newest_first(const void *left, const void *right) {
    const time_t left_used = ((const Entry *)left)->used, right_used = ((const Entry *)right)->used;
    return (left_used < right_used) - (left_used > right_used);
}

static void prune(int folder) {
    struct dirent **files;
    const int count = scandirat(folder, ".", &files, is_ours, NULL);
    if (count < 0)
        return;
    Entry *entries = calloc(count + 1, sizeof *entries);
    for (int i = 0; i < count; i++) {
        struct stat status;
        if (entries && !fstatat(folder, files[i]->d_name, &status, AT_SYMLINK_NOFOLLOW)) {
            entries[i] = (Entry){.used = status.st_mtime, .bytes = status.st_size};
            TEXT_SET(entries[i].name, "%s", files[i]->d_name);
        }
        free(files[i]);
    }
    free(files);
    if (!entries)
        return;
    qsort(entries, count, sizeof *entries, newest_first);
    int64_t kept_bytes = 0;
    for (int i = 0; i < count; i++)
        if ((kept_bytes += entries[i].bytes) > CACHE_BYTE_LIMIT)
            unlinkat(folder, entries[i].name, 0);
    free(entries);
}

void cache_store(uint64_t key, Blob blob) {
    char path[PATH_MAX], draft[PATH_MAX];
    if (!entry_path(key, path))
        return;
    TEXT_SET(draft, "%s.XXXXXX", path);
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;
    const uint64_t checksum = hash_bytes(key, blob.bytes, blob.size);
    const bool written = write(file, &checksum, sizeof checksum) == sizeof checksum &&
                         write(file, blob.bytes, blob.size) == (ssize_t)blob.size;
    if (close(file) || !written || rename(draft, path))
        unlink(draft);
    const int folder = key % STORES_PER_PRUNING ? -1 : open(dirname(path), O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        prune(folder);
        close(folder);
    }
}
