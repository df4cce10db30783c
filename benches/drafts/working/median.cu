extern "C" __global__ void median(int width, int height, const unsigned short* image, unsigned short* out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    unsigned short window[9];
    int count = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int row = min(max(y + dy, 0), height - 1);
            int col = min(max(x + dx, 0), width - 1);
            window[count] = image[row * width + col];
            count++;
        }
    }
    for (int i = 1; i < 9; i++) {
        unsigned short value = window[i];
        int j = i;
        while (j > 0 && window[j - 1] > value) {
            window[j] = window[j - 1];
            j--;
        }
        window[j] = value;
    }
    out[y * width + x] = window[4];
}
