#include <cuda_fp16.h>

constexpr int WIDTH = 64;
constexpr int PAGE = 128;

extern "C" __global__ void paged_scores(int pages, const unsigned* page_table, const __half* queries,
                                        const __half* cache, float* scores) {
    __shared__ __half query[WIDTH];
    int slot = blockIdx.y * pages + blockIdx.x;
    int t = threadIdx.x;
    if (t < WIDTH) {
        query[t] = queries[blockIdx.y * WIDTH + t];
    }
    __syncthreads();
    const __half* keys = &cache[page_table[slot] * WIDTH * PAGE];
    float score = 0.0f;
    for (int d = 0; d < WIDTH; d++) {
        score += __half2float(query[d]) * __half2float(keys[d * PAGE + t]);
    }
    scores[slot * PAGE + t] = score * 0.125f;
}
