#include <cstdint>

__device__ uint64_t hash(uint64_t key) {
    key = (key ^ (key >> 33)) * 0xff51afd7ed558ccdull;
    key = (key ^ (key >> 33)) * 0xc4ceb9fe1a85ec53ull;
    return key ^ (key >> 33);
}

extern "C" __global__ void hash_lookup(int n, unsigned capacity, const uint64_t* keys, const uint32_t* values,
                                       const uint64_t* queries, uint32_t* found) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned mask = capacity - 1;
    uint64_t key = queries[i];
    unsigned slot = mask & hash(key);
    while (keys[slot] != key && keys[slot] != 0) {
        slot = mask & (slot + 1);
    }
    found[i] = keys[slot] == key ? values[slot] : UINT32_MAX;
}
