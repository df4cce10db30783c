extern "C" __global__ void __launch_bounds__(256)
spmv(int rows, const int* __restrict__ starts, const int* __restrict__ columns,
     const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ y) {
    int row = blockIdx.x * 256 + threadIdx.x;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum = fmaf(values[k], x[columns[k]], sum);
    y[row] = sum;
}
