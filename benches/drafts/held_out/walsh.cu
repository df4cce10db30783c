extern "C" __global__ void walsh(const signed char* x, int* out) {
    __shared__ int data[256];
    int t = threadIdx.x;
    data[t] = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (int bit = 1; bit < 256; bit <<= 1) {
        __syncthreads();
        int own = data[t], other = data[t ^ bit];
        __syncthreads();
        data[t] = (bit & t) == 0 ? own + other : other - own;
    }
    out[blockIdx.x * blockDim.x + threadIdx.x] = data[t];
}
