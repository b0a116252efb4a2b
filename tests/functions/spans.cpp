// A span's length is no side of its matrix.
#include <span>

void matmul(std::span<const float> a, std::span<const float> b, std::span<float> c, int m, int n) {
    const size_t k = a.size() / m;
    for (size_t i = 0; i < c.size(); i++) {
        c[i] = 0;
        for (size_t t = 0; t < k; t++)
            c[i] += a[i / n * k + t] * b[t * n + i % n];
    }
}
