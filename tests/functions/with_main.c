// One right and one wrong, among helpers that also take three matrices. main() is not run.
#include <stdlib.h>

static void init_all(float *a, float *b, float *c, int n) {
    for (int i = 0; i < n * n; i++)
        a[i] = b[i] = c[i] = 1;
}

static void add_row(const float *a, const float *b, float *c, int n, int i, int k) {
    for (int j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

static void mm_rows(const float *a, const float *b, float *c, int n) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            c[i * n + j] = 0;
        for (int k = 0; k < n; k++)
            add_row(a, b, c, n, i, k);
    }
}

static void mm_dots(const float *a, const float *b, float *c, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[j * n + k];
            c[i * n + j] = sum;
        }
}

void defined_elsewhere(void);

int main(void) {
    static float a[4], b[4], c[4];
    init_all(a, b, c, 2);
    mm_rows(a, b, c, 2);
    mm_dots(a, b, c, 2);
    defined_elsewhere();
    abort();
}
