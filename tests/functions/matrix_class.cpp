// Right. An overloaded operator of a class with private members, in a namespace.
#include <iostream>
#include <stdexcept>
#include <vector>

namespace linear {
class Matrix {
    size_t rows_, cols_;
    std::vector<float> data_;

  public:
    Matrix(size_t rows, size_t cols) : rows_{rows}, cols_{cols}, data_(rows * cols) {}
    float &operator()(size_t i, size_t j) {
        return data_[i * cols_ + j];
    }
    float operator()(size_t i, size_t j) const {
        return data_[i * cols_ + j];
    }
    Matrix operator*(float scale) const {
        Matrix scaled = *this;
        for (float &value : scaled.data_)
            value *= scale;
        return scaled;
    }
    Matrix operator*(const Matrix &other) const;
};

Matrix Matrix::operator*(const Matrix &other) const {
    if (cols_ != other.rows_)
        throw std::invalid_argument("the sizes do not match");
    Matrix product(rows_, other.cols_);
    for (size_t i = 0; i < rows_; i++)
        for (size_t p = 0; p < cols_; p++)
            for (size_t j = 0; j < other.cols_; j++)
                product(i, j) += (*this)(i, p) * other(p, j);
    return product;
}
} // namespace linear
