extern "C" __global__ void sobel(int width, int height, const unsigned char* image, short* edges) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    int gx = 0;
    int gy = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int pixel = image[(y + dy) * width + x + dx];
            gx += dx * (2 - dy * dy) * pixel;
            gy += dy * (2 - dx * dx) * pixel;
        }
    }
    edges[y * width + x] = abs(gx) + abs(gy);
}
