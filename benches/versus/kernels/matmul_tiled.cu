constexpr int TILE = 128, DEPTH = 8;

extern "C" __global__ void __launch_bounds__(256, 2)
matmul_tiled(int n, const float4* __restrict__ a, const float4* __restrict__ b, float4* __restrict__ c) {
    __shared__ __align__(16) float a_tile[DEPTH][TILE + 4];
    __shared__ float4 b_tile[DEPTH][TILE / 4];
    unsigned tx = threadIdx.x, ty = threadIdx.y, id = ty * 16 + tx;
    unsigned width = n / 4, top = blockIdx.y * TILE, left = blockIdx.x * (TILE / 4);
    a += (top + id / 2) * width + id % 2;
    b += id / 32 * width + left + id % 32;
    float sums[8][8] = {};
    float4 quad = *a, b_quad = *b;
    for (int start = 0; start < n; start += DEPTH) {
        a_tile[id % 2 * 4 + 0][id / 2] = quad.x;
        a_tile[id % 2 * 4 + 1][id / 2] = quad.y;
        a_tile[id % 2 * 4 + 2][id / 2] = quad.z;
        a_tile[id % 2 * 4 + 3][id / 2] = quad.w;
        b_tile[id / 32][id % 32] = b_quad;
        __syncthreads();
        // The next tiles travel while these are multiplied.
        if (start + DEPTH < n) {
            a += 2, b += DEPTH * width;
            quad = *a, b_quad = *b;
        }
        #pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            const float4* a_row = reinterpret_cast<const float4*>(a_tile[k]);
            float4 p = a_row[ty], q = a_row[16 + ty], r = b_tile[k][tx], s = b_tile[k][16 + tx];
            float x[8] = {p.x, p.y, p.z, p.w, q.x, q.y, q.z, q.w};
            float y[8] = {r.x, r.y, r.z, r.w, s.x, s.y, s.z, s.w};
            #pragma unroll
            for (int i = 0; i < 8; i++) {
                #pragma unroll
                for (int j = 0; j < 8; j++) sums[i][j] = fmaf(x[i], y[j], sums[i][j]);
            }
        }
        __syncthreads();
    }
    #pragma unroll
    for (int i = 0; i < 8; i++) {
        float4* at = c + ((top + i / 4 * 64 + ty * 4 + i % 4) * width + left + tx);
        at[0] = make_float4(sums[i][0], sums[i][1], sums[i][2], sums[i][3]);
        at[16] = make_float4(sums[i][4], sums[i][5], sums[i][6], sums[i][7]);
    }
}
