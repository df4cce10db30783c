__device__ __forceinline__ float ripple(float x, float y) {
    float wave = sinf(8.0f * x) * expf(-y * y);
    return tanhf(sqrtf(fmaf(wave, wave, 1.0f)) + x);
}

extern "C" __global__ void __launch_bounds__(256)
chain(int quads, const float4* __restrict__ x, const float4* __restrict__ y, float4* __restrict__ out) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= quads) return;
    float4 u = x[i], v = y[i];
    out[i] = make_float4(ripple(u.x, v.x), ripple(u.y, v.y), ripple(u.z, v.z), ripple(u.w, v.w));
}
