constexpr int KEYS = 512;

extern "C" __global__ void bitonic_sort(const unsigned* keys, unsigned* sorted) {
    __shared__ unsigned tile[KEYS];
    int t = threadIdx.x;
    tile[t] = keys[blockIdx.x * blockDim.x + threadIdx.x];
    __syncthreads();
    for (int run = 2; run <= KEYS; run *= 2) {
        for (int distance = run / 2; distance > 0; distance /= 2) {
            int partner = t ^ distance;
            if (partner > t) {
                unsigned a = tile[t], b = tile[partner];
                if ((a > b) == ((t & run) == 0)) {
                    tile[t] = b;
                    tile[partner] = a;
                }
            }
            __syncthreads();
        }
    }
    sorted[blockIdx.x * blockDim.x + threadIdx.x] = tile[t];
}
