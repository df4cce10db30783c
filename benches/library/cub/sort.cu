// Sorts integers.
#include <cub/device/device_radix_sort.cuh>

extern "C" int run(void *scratch, size_t *bytes, const unsigned *in, unsigned *out, int len,
                   cudaStream_t stream) {
    // Sarek sorts in place, so its side has to make this copy.
    if (scratch) cudaMemcpyAsync(out, in, len * sizeof *in, cudaMemcpyDeviceToDevice, stream);
    return cub::DeviceRadixSort::SortKeys(scratch, *bytes, in, out, len, 0, 32, stream);
}
