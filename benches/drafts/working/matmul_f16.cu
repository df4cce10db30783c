#include <cuda_fp16.h>

constexpr int TILE = 16;

extern "C" __global__ void matmul_f16(int n, const __half* a, const __half* b, __half* c) {
    __shared__ __half a_tile[TILE][TILE];
    __shared__ __half b_tile[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int col = blockIdx.x * TILE + tx;
    int row = blockIdx.y * TILE + ty;
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + col];
        __syncthreads();
        for (int k = 0; k < TILE; k++) {
            sum += __half2float(a_tile[ty][k]) * __half2float(b_tile[k][tx]);
        }
        __syncthreads();
    }
    c[row * n + col] = __float2half(sum);
}
