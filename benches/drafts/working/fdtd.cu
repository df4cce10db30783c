extern "C" __global__ void fdtd(int nx, int ny, const double* ex, const double* ey, double* hz) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    int i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i < nx - 1 && j < ny - 1) {
        double curl = ex[i * ny + j + 1] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j];
        hz[i * ny + j] -= 0.7 * curl;
    }
}
