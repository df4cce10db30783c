extern "C" __global__ void __launch_bounds__(256)
stencil(int n, float rate, const float* __restrict__ old, float* __restrict__ next) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= n || y >= n) return;
    int i = y * n + x;
    float value = old[i];
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
        float around = old[i - 1] + old[i + 1] + old[i - n] + old[i + n];
        value = fmaf(rate, fmaf(value, -4.0f, around), value);
    }
    next[i] = value;
}
