#include "block.cuh"

constexpr int QUADS = 4;
constexpr float WIDTH = BLOCK * QUADS * 4;

extern "C" __global__ void __launch_bounds__(BLOCK)
layer_norm(float epsilon, const float4* __restrict__ gains, const float4* __restrict__ biases,
           const float4* __restrict__ x, float4* __restrict__ y) {
    int t = threadIdx.x, first = blockIdx.x * BLOCK * QUADS + t;
    float4 mine[QUADS];
    #pragma unroll
    for (int k = 0; k < QUADS; k++) mine[k] = x[first + k * BLOCK];
    float sum = 0.0f, squares = 0.0f;
    #pragma unroll
    for (float4 v : mine) sum = sum + v.x + v.y + v.z + v.w;
    float mean = block_sum<0>(sum) / WIDTH;
    #pragma unroll
    for (float4& v : mine) {
        v = make_float4(v.x - mean, v.y - mean, v.z - mean, v.w - mean);
        squares = fmaf(v.w, v.w, fmaf(v.z, v.z, fmaf(v.y, v.y, fmaf(v.x, v.x, squares))));
    }
    float scale = 1.0f / sqrtf(block_sum<1>(squares) / WIDTH + epsilon);
    #pragma unroll
    for (int k = 0; k < QUADS; k++) {
        float4 v = mine[k], g = gains[t + k * BLOCK], b = biases[t + k * BLOCK];
        y[first + k * BLOCK] = make_float4(fmaf(v.x * scale, g.x, b.x), fmaf(v.y * scale, g.y, b.y),
                                           fmaf(v.z * scale, g.z, b.z), fmaf(v.w * scale, g.w, b.w));
    }
}
