#include <cfloat>

__device__ float warp_max(float x) {
    for (int mask = 16; mask > 0; mask /= 2) x = fmaxf(x, __shfl_xor_sync(~0u, x, mask));
    return x;
}

__device__ float warp_sum(float x) {
    for (int mask = 16; mask > 0; mask /= 2) x += __shfl_xor_sync(~0u, x, mask);
    return x;
}

extern "C" __global__ void causal_softmax(int rows, int time, const float* scores, float* out) {
    int lane = threadIdx.x % 32, warps = blockDim.x / 32;
    int first = blockIdx.x * warps + threadIdx.x / 32;
    for (int row = first; row < rows; row += gridDim.x * warps) {
        int len = row % time + 1;
        float top = -FLT_MAX;
        for (int i = lane; i < len; i += 32) {
            top = fmaxf(top, scores[row * time + i]);
        }
        top = warp_max(top);
        float sum = 0.0f;
        for (int i = lane; i < len; i += 32) {
            sum += expf(scores[row * time + i] - top);
        }
        sum = warp_sum(sum);
        for (int i = lane; i < len; i += 32) {
            out[row * time + i] = expf(scores[row * time + i] - top) / sum;
        }
    }
}
