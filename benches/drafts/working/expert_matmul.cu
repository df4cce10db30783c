#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

extern "C" __global__ void expert_matmul(int n, int depth, const unsigned* experts, const __half* x,
                                         const __half* weights, float* out) {
    int row = blockIdx.y * 32;
    int col = (blockIdx.x * 4 + threadIdx.x / 32) * 16;
    int expert = experts[blockIdx.y];
    fragment<accumulator, 16, 16, 16, float> sums[2];
    for (int i = 0; i < 2; i++) fill_fragment(sums[i], 0.0f);
    for (int k = 0; k < depth; k += 16) {
        fragment<matrix_b, 16, 16, 16, __half, row_major> b;
        load_matrix_sync(b, &weights[(expert * depth + k) * n + col], n);
        for (int i = 0; i < 2; i++) {
            fragment<matrix_a, 16, 16, 16, __half, row_major> a;
            load_matrix_sync(a, &x[(row + i * 16) * depth + k], depth);
            mma_sync(sums[i], a, b, sums[i]);
        }
    }
    for (int i = 0; i < 2; i++) {
        store_matrix_sync(&out[(row + i * 16) * n + col], sums[i], n, mem_row_major);
    }
}
