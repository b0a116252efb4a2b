// The kernel cache is private, and never serves a damaged or misplaced entry.
#include "lib/base/cache.h"
#include "lib/base/text.h"
#include "tests/unit/check.h"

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

    CHECK(!chmod(folder, 0777) && !holds(1, text));
    CHECK(!unlink(first) && !unlink(second) && !rmdir(folder) && !rmdir(home));
    return 0;
}
