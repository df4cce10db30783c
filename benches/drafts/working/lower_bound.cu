#include <cstdint>

extern "C" __global__ void lower_bound(const int64_t* sorted, int len, const int64_t* queries, int n,
                                       uint32_t* places) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int64_t query = queries[i];
        int low = 0;
        int high = len;
        while (low < high) {
            int middle = (low + high) / 2;
            if (sorted[middle] < query) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        places[i] = low;
    }
}
