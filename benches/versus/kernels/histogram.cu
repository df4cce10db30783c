constexpr int BINS = 256;

extern "C" __global__ void __launch_bounds__(BINS)
histogram(int quads, const uint4* __restrict__ data, unsigned* __restrict__ counts) {
    __shared__ unsigned local[BINS];
    local[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * BINS + threadIdx.x; i < quads; i += gridDim.x * BINS) {
        uint4 quad = data[i];
        unsigned words[4] = {quad.x, quad.y, quad.z, quad.w};
        #pragma unroll
        for (int byte = 0; byte < 16; byte++) atomicAdd(&local[words[byte / 4] >> byte % 4 * 8 & 255], 1);
    }
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
}
