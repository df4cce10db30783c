#include "block.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK)
dot(int quads, const float4* __restrict__ x, const float4* __restrict__ y, float* __restrict__ total) {
    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < quads; i += gridDim.x * BLOCK) {
        float4 u = x[i], v = y[i];
        sum = fmaf(u.w, v.w, fmaf(u.z, v.z, fmaf(u.y, v.y, fmaf(u.x, v.x, sum))));
    }
    sum = block_sum<0>(sum);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}
