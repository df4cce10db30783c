#include <cuda_fp16.h>

extern "C" __global__ void rotary(int heads, const unsigned* positions, const __half* table,
                                  const __half* x, __half* out) {
    int token = blockIdx.x;
    int d = threadIdx.x;
    const __half* angles = &table[positions[token] * 128];
    for (int head = threadIdx.y; head < heads; head += 4) {
        int at = (token * heads + head) * 128 + d;
        __half a = x[at], b = x[at + 64];
        out[at] = a * angles[d] - b * angles[d + 64];
        out[at + 64] = b * angles[d] + a * angles[d + 64];
    }
}
