#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

extern "C" __global__ void block_sparse(int n, int per_row, const unsigned* columns, const __half* tiles,
                                        const __half* dense, float* out) {
    int row = blockIdx.y;
    int col = blockIdx.x * 32 + threadIdx.x / 32 * 16;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0.0f);
    for (int tile = row * per_row; tile < (row + 1) * per_row; tile++) {
        fragment<matrix_a, 16, 16, 16, __half, row_major> a;
        load_matrix_sync(a, &tiles[tile * 256], 16);
        fragment<matrix_b, 16, 16, 16, __half, row_major> b;
        load_matrix_sync(b, &dense[columns[tile] * 16 * n + col], n);
        mma_sync(sum, a, b, sum);
    }
    store_matrix_sync(&out[row * 16 * n + col], sum, n, mem_row_major);
}
