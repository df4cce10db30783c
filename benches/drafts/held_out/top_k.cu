#include <cfloat>

constexpr int K = 8;

extern "C" __global__ void top_k(int rows, int cols, const float* scores, float* out) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (col >= cols) return;
    float best[K];
    for (int k = 0; k < K; k++) best[k] = -FLT_MAX;
    for (int row = 0; row < rows; row++) {
        float score = scores[row * cols + col];
        if (score > best[K - 1]) {
            int place = K - 1;
            while (place > 0 && best[place - 1] < score) {
                best[place] = best[place - 1];
                place--;
            }
            best[place] = score;
        }
    }
    for (int k = 0; k < K; k++) {
        out[k * cols + col] = best[k];
    }
}
