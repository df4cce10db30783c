#include <cstdint>

extern "C" __global__ void cross_entropy(int rows, int classes, const int64_t* targets, const float* log_sums,
                                         const float* logits, float* gradients) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < rows * classes) {
        int row = i / classes;
        int label = i % classes;
        float probability = expf(logits[i] - log_sums[row]);
        float wanted = label == targets[row] ? 1.0f : 0.0f;
        gradients[i] = (probability - wanted) / rows;
    }
}
