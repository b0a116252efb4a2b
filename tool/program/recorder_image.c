#include "tool/program/recorder_image.h"

#ifdef RECORDER
__asm__(".pushsection .rodata; recorder_start: .incbin \"" RECORDER
        "\"; recorder_end: .popsection");
extern const char recorder_start[] __attribute__((visibility("hidden")));
extern const char recorder_end[] __attribute__((visibility("hidden")));
#else
static const char *const recorder_start, *const recorder_end;
#endif

const char *recorder_image(size_t *bytes) {
    *bytes = (size_t)recorder_end - (size_t)recorder_start;
    return recorder_start;
}
