// Sorts pairs. Each buffer holds the keys and then the values.
#include <cub/device/device_radix_sort.cuh>

extern "C" int run(void *scratch, size_t *bytes, const unsigned *in, unsigned *out, int len,
                   cudaStream_t stream) {
    // Sarek sorts in place, so its side has to make this copy.
    if (scratch) cudaMemcpyAsync(out, in, 2 * len * sizeof *in, cudaMemcpyDeviceToDevice, stream);
    return cub::DeviceRadixSort::SortPairs(scratch, *bytes, in, out, in + len, out + len, len, 0, 32,
                                           stream);
}
