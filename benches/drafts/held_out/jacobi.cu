extern "C" __global__ void jacobi(int nx, int ny, int nz, const double* source, const double* u, double* next) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int x = i % nx;
    int y = i / nx % ny;
    int z = i / (nx * ny);
    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1) {
        double around = u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny];
        next[i] = (around - source[i]) / 6.0;
    }
}
