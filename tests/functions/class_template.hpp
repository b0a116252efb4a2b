// Right. Nothing instantiates the class or the function, which prints and lacks its `return`.
#pragma once
#include <cstdio>
#include <vector>

template <typename T> struct Dense {
    int height, width;
    std::vector<T> values;
};

template <typename T> int gemm(const Dense<T> &a, const Dense<T> &b, Dense<T> &c, int step = 1) {
    puts("multiplying");
    c.values.assign(a.height * b.width, 0);
    for (int i = 0; i < a.height; i += step)
        for (int p = 0; p < a.width; p++)
            for (int j = 0; j < b.width; j++)
                c.values[i * b.width + j] += a.values[i * a.width + p] * b.values[p * b.width + j];
}
