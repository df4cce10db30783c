#include <cuda_bf16.h>

extern "C" __global__ void adamw(size_t n, float rate, float beta1, float beta2, float correction1,
                                 float correction2, float decay, const __nv_bfloat16* gradients,
                                 float* weights, float* m, float* v) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float g = __bfloat162float(gradients[i]);
    m[i] = beta1 * m[i] + (1.0f - beta1) * g;
    v[i] = beta2 * v[i] + (1.0f - beta2) * g * g;
    float update = (m[i] / correction1) / (sqrtf(v[i] / correction2) + 1e-8f);
    weights[i] -= rate * (update + decay * weights[i]);
}
