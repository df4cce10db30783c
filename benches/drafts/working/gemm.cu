extern "C" __global__ void gemm(int m, int n, int depth, float alpha, float beta,
                                const float* a, const float* b, float* c) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < m && j < n) {
        c[i * n + j] *= beta;
        for (int k = 0; k < depth; k++) {
            c[i * n + j] += alpha * a[i * depth + k] * b[k * n + j];
        }
    }
}
