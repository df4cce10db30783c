#include <cuda_bf16.h>

extern "C" __global__ void layer_norm_backward(int channels, const float* means, const float* scales,
                                               const __nv_bfloat16* weight, const __nv_bfloat16* x,
                                               const __nv_bfloat16* dy, __nv_bfloat16* dx) {
    __shared__ float sums[2][256];
    int row = blockIdx.x;
    int t = threadIdx.x;
    sums[0][t] = 0.0f;
    sums[1][t] = 0.0f;
    for (int c = t; c < channels; c += 256) {
        float normal = (__bfloat162float(x[row * channels + c]) - means[row]) * scales[row];
        float gradient = __bfloat162float(weight[c]) * __bfloat162float(dy[row * channels + c]);
        sums[0][t] += gradient;
        sums[1][t] += gradient * normal;
    }
    __syncthreads();
    for (int active = 128; active >= 1; active >>= 1) {
        if (t < active) {
            sums[0][t] += sums[0][t + active];
            sums[1][t] += sums[1][t + active];
        }
        __syncthreads();
    }
    for (int c = t; c < channels; c += 256) {
        float normal = (__bfloat162float(x[row * channels + c]) - means[row]) * scales[row];
        float gradient = __bfloat162float(weight[c]) * __bfloat162float(dy[row * channels + c]);
        float centred = gradient - (sums[0][0] + normal * sums[1][0]) / channels;
        dx[row * channels + c] = __float2bfloat16(centred * scales[row]);
    }
}
