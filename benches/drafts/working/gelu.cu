#include <cuda_fp16.h>

extern "C" __global__ void gelu(const __half* x, __half* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float v = __half2float(x[i]);
        float inner = 0.7978846f * (v + 0.044715f * v * v * v);
        out[i] = __float2half(0.5f * v * (1.0f + tanhf(inner)));
    }
}
