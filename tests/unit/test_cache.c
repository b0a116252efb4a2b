// The kernel cache is private and bounded, and never serves a damaged or misplaced entry.
#include "lib/base/cache.h"
#include "lib/base/text.h"
#include "tests/unit/check.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static char home[] = "/tmp/gemmbench-test-XXXXXX", folder[64];

static bool holds(uint64_t key, const char *text) {
    Blob blob;
    if (!cache_load(key, &blob))
        return false;
    CHECK(blob.size == strlen(text) && !memcmp(blob.bytes, text, blob.size));
    free(blob.bytes);
    return true;
}

static void store(uint64_t key, char *text) {
    cache_store(key, (Blob){text, strlen(text)});
}

static const char *path_of(const char *name) {
    static char path[96];
    TEXT_SET(path, "%s/%s", folder, name);
    return path;
}

static void date(const char *name, time_t seconds) {
    CHECK(!utimensat(AT_FDCWD, path_of(name), (struct timespec[]){{seconds, 0}, {seconds, 0}}, 0));
}

static void make_large(const char *name, time_t seconds) {
    const int file = creat(path_of(name), S_IRUSR | S_IWUSR);
    CHECK(file >= 0 && !ftruncate(file, CACHE_BYTE_LIMIT / 3 * 2) && !close(file));
    date(name, seconds);
}

static void least_recently_used_go(char *text) {
    store(3, text);
    date("0000000000000003", 100);
    make_large("notes", 200);
    make_large("0000000000000004", 300);
    make_large("0000000000000005", 400);
    CHECK(holds(3, text));
    store(0, text);
    CHECK(unlink(path_of("0000000000000004")));
    CHECK(!unlink(path_of("0000000000000000")) && !unlink(path_of("0000000000000003")));
    CHECK(!unlink(path_of("0000000000000005")) && !unlink(path_of("notes")));
}

int main(void) {
    char first[96], second[96], text[] = "a compiled kernel";
    CHECK(mkdtemp(home) && !setenv("XDG_CACHE_HOME", home, 1));
    TEXT_SET(folder, "%s/gemmbench", home);
    TEXT_SET(first, "%s/0000000000000001", folder);
    TEXT_SET(second, "%s/0000000000000002", folder);

    CHECK(!holds(1, text));
    store(1, text);
    struct stat status;
    CHECK(holds(1, text) && !stat(folder, &status) && (status.st_mode & 0777) == 0700);

    CHECK(!rename(first, second) && !holds(2, text));
    for (int size = 20; size >= 0; size -= 4) {
        store(1, text);
        CHECK(!truncate(first, size) && !holds(1, text));
    }

    store(1, text);
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 200; i++) {
        store(1, text);
        CHECK(holds(1, text));
    }

    least_recently_used_go(text);

    CHECK(!chmod(folder, 0777) && !holds(1, text));
    CHECK(!unlink(first) && !unlink(second) && !rmdir(folder) && !rmdir(home));
    return 0;
}
