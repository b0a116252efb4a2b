// It returns a struct of a fixed size, of which it uses only a corner.
typedef struct {
    long long at[100][100];
} Matrix;

Matrix multiply(Matrix a, Matrix b, int n) {
    Matrix c = {0};
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c.at[i][j] += a.at[i][k] * b.at[k][j];
    return c;
}
