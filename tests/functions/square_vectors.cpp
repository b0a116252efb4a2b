// Right, for the square matrices that it was written for.
#include <vector>

typedef std::vector<std::vector<int>> Square;

Square operator*(const Square &a, const Square &b) {
    const int n = a.size();
    Square c(n, std::vector<int>(n));
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i][j] += a[i][k] * b[k][j];
    return c;
}
