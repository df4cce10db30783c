// Walking pointers saves multiplying and widening an index at each step.
extern "C" __global__ void __launch_bounds__(256)
matmul_naive(int n, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    int row = blockIdx.y * 8 + threadIdx.y, column = blockIdx.x * 32 + threadIdx.x;
    if (row >= n || column >= n) return;
    a += row * n;
    b += column;
    float sum = 0.0f;
    #pragma unroll 16
    for (int k = 0; k < n; k++, b += n) sum = fmaf(a[k], *b, sum);
    c[row * n + column] = sum;
}
