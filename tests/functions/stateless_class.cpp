// A member function of a class that holds nothing.
#include <vector>

class Solution {
  public:
    using Rows = std::vector<std::vector<int>>;

    Rows multiply(Rows &a, Rows &b) {
        Rows c(a.size(), std::vector<int>(b[0].size()));
        for (size_t i = 0; i < a.size(); i++)
            for (size_t k = 0; k < b.size(); k++)
                for (size_t j = 0; j < b[0].size(); j++)
                    c[i][j] += a[i][k] * b[k][j];
        return c;
    }
};
