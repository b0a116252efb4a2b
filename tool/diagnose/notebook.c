#include "tool/diagnose/notebook.h"

#include "tool/base/watch.h"

#include <stdlib.h>
#include <unistd.h>

_Static_assert(sizeof(Notebook) <= sizeof((Watch){0}.notebook), "the notebook must fit the Watch");

Notebook *notebook(void) {
    return (Notebook *)watch()->notebook;
}

void notebook_crash(const Reason *why) {
    notebook()->crash = *why;
    _exit(EXIT_FAILURE);
}
