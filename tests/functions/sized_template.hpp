// The sides are template arguments, and the result is returned with its elements inside it.
#include <array>

template <class T, int ROWS, int COLUMNS> struct Matrix {
    std::array<std::array<T, COLUMNS>, ROWS> at{};
};

template <class T, int M, int K, int N>
Matrix<T, M, N> multiply(const Matrix<T, M, K> &a, const Matrix<T, K, N> &b) {
    Matrix<T, M, N> c;
    for (int i = 0; i < M; i++)
        for (int k = 0; k < K; k++)
            for (int j = 0; j < N; j++)
                c.at[i][j] += a.at[i][k] * b.at[k][j];
    return c;
}
