// Right. C99: variable-length arrays, `inline`, and no #include for size_t.
inline void product(size_t m, size_t n, size_t k, const double a[restrict m][k],
                    const double b[restrict k][n], double c[restrict m][n]) {
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++) {
            c[i][j] = 0;
            for (size_t p = 0; p < k; p++)
                c[i][j] += a[i][p] * b[p][j];
        }
}
