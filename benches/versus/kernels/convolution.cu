constexpr int TAPS = 5;

// Passed by value, the weights are in constant memory.
struct Filter { float weights[TAPS][TAPS]; };

extern "C" __global__ void __launch_bounds__(256)
convolution(int n, Filter filter, const float* __restrict__ image, float* __restrict__ out) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x >= n || y >= n) return;
    int width = n + TAPS - 1;
    float sum = 0.0f;
    #pragma unroll
    for (int dy = 0; dy < TAPS; dy++) {
        const float* row = image + ((y + dy) * width + x);
        #pragma unroll
        for (int dx = 0; dx < TAPS; dx++) sum = fmaf(filter.weights[dy][dx], row[dx], sum);
    }
    out[y * n + x] = sum;
}
