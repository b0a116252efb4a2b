// A temporary folder never outlives its process, and takes nothing else with it.
#include "tests/unit/check.h"
#include "tool/user/scratch.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void die_with_a_folder(const Scratch *parent) {
    setenv("TMPDIR", parent->path, 1);
    setpgid(0, 0);
    Scratch scratch;
    scratch_create(&scratch);
    char link[PATH_MAX];
    scratch_path(&scratch, "link", link);
    CHECK(!symlink(parent->path, link));
    scratch_write(parent, "name", scratch.path, strlen(scratch.path));
    kill(0, SIGKILL);
}

int main(void) {
    Scratch parent;
    scratch_create(&parent);
    const pid_t child = fork();
    if (child == 0)
        die_with_a_folder(&parent);
    waitpid(child, NULL, 0);

    const Blob name = scratch_read(&parent, "name");
    CHECK(name.bytes);
    for (int tries = 0; !access(name.bytes, F_OK); tries++) {
        CHECK_THAT(tries < 3000, "%s is left behind", name.bytes);
        usleep(10000);
    }
    free(name.bytes);
    char kept[PATH_MAX];
    scratch_path(&parent, "name", kept);
    CHECK(!access(kept, F_OK));

    scratch_remove(&parent);
    CHECK(access(parent.path, F_OK));
    return 0;
}
