extern "C" __global__ void atax(int rows, int cols, const double* a, const double* ax, double* y) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j < cols) {
        y[j] = 0.0;
        for (int i = 0; i < rows; i++) {
            y[j] += a[i * cols + j] * ax[i];
        }
    }
}
