// Running sums of integers.
#include <cub/device/device_scan.cuh>

extern "C" int run(void *scratch, size_t *bytes, const unsigned *in, unsigned *out, int len,
                   cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(scratch, *bytes, in, out, len, stream);
}
