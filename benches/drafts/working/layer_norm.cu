extern "C" __global__ void layer_norm(int channels, const float* x, const float* weight,
                                      const float* bias, float* out) {
    __shared__ float sums[128];
    __shared__ float squares[128];
    int row = blockIdx.x;
    int t = threadIdx.x;
    float sum = 0.0f;
    float square = 0.0f;
    for (int c = t; c < channels; c += blockDim.x) {
        float value = x[row * channels + c];
        sum += value;
        square += value * value;
    }
    sums[t] = sum;
    squares[t] = square;
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
        if (t < stride) {
            sums[t] += sums[t + stride];
            squares[t] += squares[t + stride];
        }
        __syncthreads();
    }
    float mean = sums[0] / channels;
    float scale = 1.0f / sqrtf(squares[0] / channels - mean * mean + 1e-5f);
    for (int c = t; c < channels; c += blockDim.x) {
        out[row * channels + c] = (x[row * channels + c] - mean) * scale * weight[c] + bias[c];
    }
}
