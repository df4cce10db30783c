extern "C" __global__ void box_blur(int width, int height, const unsigned char* image, unsigned char* out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x + 2 < width && y + 2 < height) {
        unsigned sum = 0;
        for (int row = y; row < y + 3; row++) {
            for (int col = x; col < x + 3; col++) {
                sum += image[row * width + col];
            }
        }
        out[(y + 1) * width + x + 1] = sum / 9;
    }
}
