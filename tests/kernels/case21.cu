// result (samples x outputs) = input (samples x depth) * weights (depth x outputs)
__global__ void linear_forward(const float *input, int samples, int depth, const float *weights,
                               int outputs, float *result) {
    int o = blockIdx.x * blockDim.x + threadIdx.x;
    int s = blockIdx.y * blockDim.y + threadIdx.y;
    if (s >= samples || o >= outputs) {
        return;
    }

    float y = 0.0f;
    for (int d = 0; d < depth; d++) {
        y += input[s * depth + d] * weights[d * depth + o];
    }
    result[s * outputs + o] = y;
}
