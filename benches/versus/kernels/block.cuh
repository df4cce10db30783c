// Reductions over a block of 256 threads, which give every thread the result.

constexpr int BLOCK = 256, WARPS = BLOCK / 32;

// Each call in a kernel has its own SLOT of shared memory, so that one barrier is enough.
template <int SLOT, typename Combine>
__device__ __forceinline__ float block_reduce(float value, Combine combine) {
    __shared__ __align__(16) float partial[WARPS];
    #pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) value = combine(value, __shfl_xor_sync(~0u, value, mask));
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    __syncthreads();
    value = partial[0];
    #pragma unroll
    for (int warp = 1; warp < WARPS; warp++) value = combine(value, partial[warp]);
    return value;
}

template <int SLOT> __device__ __forceinline__ float block_sum(float value) {
    return block_reduce<SLOT>(value, [](float a, float b) { return a + b; });
}

template <int SLOT> __device__ __forceinline__ float block_max(float value) {
    return block_reduce<SLOT>(value, [](float a, float b) { return fmaxf(a, b); });
}
