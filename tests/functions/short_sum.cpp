// Wrong: the last term is dropped. Flat vectors.
#include <vector>

void matmul(const std::vector<float> &A, const std::vector<float> &B, std::vector<float> &C, int M,
            int N, int K) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            float sum = 0;
            for (int k = 0; k < K - 1; k++)
                sum += A[i * K + k] * B[k * N + j];
            C[i * N + j] = sum;
        }
}
