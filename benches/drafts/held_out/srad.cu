extern "C" __global__ void srad(int rows, int cols, float speckle, const float* image, float* coefficients) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < cols && y < rows) {
        float here = image[y * cols + x];
        float north = image[max(y - 1, 0) * cols + x] - here;
        float south = image[min(y + 1, rows - 1) * cols + x] - here;
        float west = image[y * cols + max(x - 1, 0)] - here;
        float east = image[y * cols + min(x + 1, cols - 1)] - here;
        float gradient = (north * north + south * south + west * west + east * east) / (here * here);
        float laplacian = (north + south + west + east) / here;
        float mean = 1.0f + 0.25f * laplacian;
        float variation = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (mean * mean);
        float c = 1.0f / (1.0f + (variation - speckle) / (speckle * (1.0f + speckle)));
        coefficients[y * cols + x] = fminf(fmaxf(c, 0.0f), 1.0f);
    }
}
