// Right. A friend that only its class declares.
#include <vector>
struct Matrix {
    int rows, cols;
    std::vector<double> data;
    Matrix(int r, int c) : rows(r), cols(c), data(r * c) {}
    friend Matrix operator*(const Matrix &a, const Matrix &b) {
        Matrix c(a.rows, b.cols);
        for (int i = 0; i < a.rows; i++)
            for (int k = 0; k < a.cols; k++)
                for (int j = 0; j < b.cols; j++)
                    c.data[i * b.cols + j] += a.data[i * a.cols + k] * b.data[k * b.cols + j];
        return c;
    }
};
