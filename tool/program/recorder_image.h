// The recorder's shared object, as make/program.mk embeds it.
#pragma once

#include <stddef.h>

// NULL in a build without CUPTI.
const char *recorder_image(size_t *bytes);
