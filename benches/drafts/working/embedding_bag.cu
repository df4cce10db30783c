extern "C" __global__ void embedding_bag(int bag_size, const unsigned* ids, const float* table, float* out) {
    int bag = blockIdx.x;
    int t = threadIdx.x;
    float sum = 0.0f;
    for (int k = 0; k < bag_size; k++) {
        const float* row = &table[ids[bag * bag_size + k] * 128];
        sum += row[t];
    }
    out[bag * 128 + t] = sum / bag_size;
}
