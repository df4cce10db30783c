#include "block.cuh"

constexpr int QUADS = 4;

extern "C" __global__ void __launch_bounds__(BLOCK)
softmax(const float4* __restrict__ x, float4* __restrict__ y) {
    int first = blockIdx.x * BLOCK * QUADS + threadIdx.x;
    float4 mine[QUADS];
    #pragma unroll
    for (int k = 0; k < QUADS; k++) mine[k] = x[first + k * BLOCK];
    float max = -INFINITY, sum = 0.0f;
    #pragma unroll
    for (float4 v : mine) max = fmaxf(fmaxf(fmaxf(fmaxf(max, v.x), v.y), v.z), v.w);
    max = block_max<0>(max);
    #pragma unroll
    for (float4& v : mine) {
        v = make_float4(expf(v.x - max), expf(v.y - max), expf(v.z - max), expf(v.w - max));
        sum = sum + v.x + v.y + v.z + v.w;
    }
    float scale = 1.0f / block_sum<1>(sum);
    #pragma unroll
    for (int k = 0; k < QUADS; k++) {
        float4 v = mine[k];
        y[first + k * BLOCK] = make_float4(v.x * scale, v.y * scale, v.z * scale, v.w * scale);
    }
}
