// Right. References to arrays of a fixed size, which has a name that our own text must not use.
#define T 24

void matmul(const int (&a)[T][T], const int (&b)[T][T], int (&c)[T][T]) {
    for (int i = 0; i < T; i++)
        for (int j = 0; j < T; j++) {
            c[i][j] = 0;
            for (int k = 0; k < T; k++)
                c[i][j] += a[i][k] * b[k][j];
        }
}
