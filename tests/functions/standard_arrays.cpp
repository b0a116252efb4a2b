// Right. Arrays of the standard library, of a fixed size.
#include <array>
constexpr int N = 64;
using M = std::array<std::array<double, N>, N>;
void matmul(const M &a, const M &b, M &c) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            double s = 0;
            for (int k = 0; k < N; k++)
                s += a[i][k] * b[k][j];
            c[i][j] = s;
        }
}
