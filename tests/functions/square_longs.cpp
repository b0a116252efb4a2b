// Each struct has one size, and its integers are wider than those of the checks.
#include <vector>

struct Square {
    int side;
    std::vector<long long> cells;
};

Square multiply(const Square &a, const Square &b) {
    const int n = a.side;
    Square c{n, std::vector<long long>(n * n)};
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c.cells[i * n + j] += a.cells[i * n + k] * b.cells[k * n + j];
    return c;
}
