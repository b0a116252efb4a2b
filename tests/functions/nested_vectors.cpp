// Right. Vectors of vectors, a result that is returned, and no #include.
using Rows = std::vector<std::vector<double>>;

Rows multiply(const Rows &a, const Rows &b) {
    Rows c(a.size(), std::vector<double>(b[0].size()));
    for (size_t i = 0; i < a.size(); i++)
        for (size_t p = 0; p < b.size(); p++)
            for (size_t j = 0; j < b[0].size(); j++)
                c[i][j] += a[i][p] * b[p][j];
    return c;
}
