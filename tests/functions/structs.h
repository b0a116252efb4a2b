// Right. A header that only compiles as C, with structs by pointer and by value.
#include <stdlib.h>

typedef struct {
    int rows, cols;
    double *data;
} Mat;

static Mat mat_mul(const Mat *a, Mat b) {
    Mat new = {a->rows, b.cols, calloc(a->rows * b.cols, sizeof(double))};
    for (int i = 0; i < a->rows; i++)
        for (int p = 0; p < a->cols; p++)
            for (int j = 0; j < b.cols; j++)
                new.data[i * b.cols + j] += a->data[i * a->cols + p] * b.data[p * b.cols + j];
    return new;
}
