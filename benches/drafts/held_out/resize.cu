extern "C" __global__ void resize(unsigned width, unsigned height, unsigned new_width, unsigned new_height,
                                  const unsigned short* image, unsigned short* out) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < new_width && y < new_height) {
        unsigned u = x * (width - 1) * 256 / new_width;
        unsigned v = y * (height - 1) * 256 / new_height;
        unsigned right = u % 256, down = v % 256;
        unsigned at = v / 256 * width + u / 256;
        unsigned top = image[at] * (256 - right) + image[at + 1] * right;
        unsigned bottom = image[at + width] * (256 - right) + image[at + width + 1] * right;
        out[y * new_width + x] = (top * (256 - down) + bottom * down) >> 16;
    }
}
