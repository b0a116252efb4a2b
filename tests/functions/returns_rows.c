// Right. Tables of rows, and a result that it allocates.
#include <stdlib.h>

int **multiply(int **a, int **b, int m, int k, int n) {
    int **c = malloc(m * sizeof *c);
    for (int i = 0; i < m; i++) {
        c[i] = calloc(n, sizeof **c);
        for (int p = 0; p < k; p++)
            for (int j = 0; j < n; j++)
                c[i][j] += a[i][p] * b[p][j];
    }
    return c;
}
