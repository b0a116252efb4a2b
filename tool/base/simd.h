#pragma once

// Compiles a function once for each width of vector unit; the loader picks the CPU's own.
#if defined(__x86_64__) && !defined(__clang__)
#define FOR_EACH_VECTOR_UNIT __attribute__((target_clones("avx512f", "fma", "default")))
#else
#define FOR_EACH_VECTOR_UNIT
#endif

// For an inner loop that a sanitizer's checks would keep from being vectorised.
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))

// Below this many simple operations, waking the other threads costs more than they save.
#define PARALLEL_THRESHOLD 200000
