extern "C" __global__ void rgb_to_yuv(int n, const unsigned char* rgb, unsigned char* y,
                                      unsigned char* u, unsigned char* v) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int r = rgb[3 * i];
        int g = rgb[3 * i + 1];
        int b = rgb[3 * i + 2];
        y[i] = ((66 * r + 129 * g + 25 * b + 128) >> 8) + 16;
        u[i] = ((-38 * r - 74 * g + 112 * b + 128) >> 8) + 128;
        v[i] = ((112 * r - 94 * g - 18 * b + 128) >> 8) + 128;
    }
}
