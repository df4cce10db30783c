// Counts bytes in 256 bins.
#include <cub/device/device_histogram.cuh>

extern "C" int run(void *scratch, size_t *bytes, const unsigned char *in, unsigned *out, int len,
                   cudaStream_t stream) {
    return cub::DeviceHistogram::HistogramEven(scratch, *bytes, in, out, 257, 0, 256, len, stream);
}
