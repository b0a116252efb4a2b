// Column-major, as glUniformMatrix4fv() takes it. The operator indexes the other way.
struct Mat4 {
    float m[16];

    Mat4 operator*(const Mat4 &right) const {
        Mat4 product = {};
        for (int i = 0; i < 16; i++)
            for (int k = 0; k < 4; k++)
                product.m[i] += m[i / 4 * 4 + k] * right.m[k * 4 + i % 4];
        return product;
    }
};
