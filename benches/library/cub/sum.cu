// Adds floats into one.
#include <cub/device/device_reduce.cuh>

extern "C" int run(void *scratch, size_t *bytes, const float *in, float *out, int len,
                   cudaStream_t stream) {
    return cub::DeviceReduce::Sum(scratch, *bytes, in, out, len, stream);
}
