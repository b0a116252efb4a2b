// A single plain product, which a test then varies.
#pragma once

#include "lib/base/problem.h"

static inline Problem product(Type type, int64_t m, int64_t n, int64_t k) {
    return (Problem){
        .type = type, .out = type_info(type)->out, .m = m, .n = n, .k = k, .batch = 1, .alpha = 1};
}
