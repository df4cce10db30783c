#include <cstdint>

extern "C" __global__ void min_hash(const uint32_t* starts, const uint8_t* text, const uint64_t* seeds,
                                    uint64_t* signatures) {
    int document = blockIdx.x;
    int t = threadIdx.x;
    uint64_t least = UINT64_MAX;
    int end = starts[document + 1] - 3;
    for (int i = starts[document]; i < end; i++) {
        uint64_t hash = seeds[t];
        for (int j = i; j < i + 4; j++) {
            hash = (hash ^ text[j]) * 0x100000001b3ull;
        }
        least = min(least, hash);
    }
    signatures[document * 64 + t] = least;
}
