namespace {
constexpr long chunk = 32;

__global__ void chunked(const double *p, const double *q, double *r, long m, long k, long n) {
    const long y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
    if (y >= m || x >= n)
        return;
    double total = 0;
    for (long base = 0; base < k; base += chunk) {
        double part = 0;
        for (long t = base; t < min(base + chunk, k); t++)
            part += p[y * k + t] * q[t * n + x];
        total = part;
    }
    r[y * n + x] = total;
}
} // namespace

void run(double *p, double *q, double *r) {
    chunked<<<dim3(4, 6), dim3(16, 16)>>>(p, q, r, 96, 160, 64);
}
