constexpr int TILE = 32, ROWS = 8;

extern "C" __global__ void __launch_bounds__(TILE * ROWS)
transpose(int n, const float* __restrict__ src, float* __restrict__ dst) {
    __shared__ float tile[TILE][TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    #pragma unroll
    for (int j = 0; j < TILE; j += ROWS) tile[ty + j][tx] = src[(top + ty + j) * n + left + tx];
    __syncthreads();
    #pragma unroll
    for (int j = 0; j < TILE; j += ROWS) dst[(left + ty + j) * n + top + tx] = tile[tx][ty + j];
}
