#include <cuda_bf16.h>

extern "C" __global__ void encoder(int batch, int time, int channels, const int* tokens,
                                   const __nv_bfloat16* words, const __nv_bfloat16* positions,
                                   __nv_bfloat16* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < batch * time * channels) {
        int c = i % channels;
        int t = i / channels % time;
        int b = i / channels / time;
        int token = tokens[b * time + t];
        out[i] = words[token * channels + c] + positions[t * channels + c];
    }
}
