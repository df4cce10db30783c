extern "C" __global__ void split_heads(int batch, int time, int heads, int width, const float* qkv,
                                       float* q, float* k, float* v) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < batch * heads * time * width) {
        int b = i / (heads * time * width);
        int h = i / (time * width) % heads;
        int t = i / width % time;
        int d = i % width;
        int from = ((b * time + t) * 3 * heads + h) * width + d;
        q[i] = qkv[from];
        k[i] = qkv[from + heads * width];
        v[i] = qkv[from + 2 * heads * width];
    }
}
