// The sides are an array, the elements a valarray, and a wrong order of the sides aborts.
#include <cassert>
#include <valarray>

struct Tensor {
    int shape[2];
    std::valarray<double> data;
};

Tensor matmul(const Tensor &a, const Tensor &b) {
    const int m = a.shape[0], k = a.shape[1], n = b.shape[1];
    assert(k == b.shape[0] && a.data.size() == size_t(m * k));
    Tensor c{{m, n}, std::valarray<double>(m * n)};
    for (int i = 0; i < m * n; i++)
        for (int t = 0; t < k; t++)
            c.data[i] += a.data[t * m + i % m] * b.data[i / m * k + t];
    return c;
}
