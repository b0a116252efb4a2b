// Product of two square matrices whose side is a multiple of the block side.
__global__ void produto(const double *ma, const double *mb, double *mc, int lado) {
    int coluna = gridDim.x * blockDim.x + threadIdx.x;
    int linha = gridDim.y * blockDim.y + threadIdx.y;

    double soma = 0.0;
    for (int t = 0; t < lado; t++) {
        double va = ma[linha * lado + t];
        double vb = mb[t * lado + coluna];
        soma += va * vb;
    }

    mc[linha * lado + coluna] = soma;
}
