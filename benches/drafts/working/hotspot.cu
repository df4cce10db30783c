extern "C" __global__ void hotspot(int rows, int cols, float step, float rx, float ry, float rz,
                                   const float* power, const float* temp, float* next) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= cols || y >= rows) return;
    int west = x > 0 ? x - 1 : x;
    int east = x < cols - 1 ? x + 1 : x;
    int north = y > 0 ? y - 1 : y;
    int south = y < rows - 1 ? y + 1 : y;
    float here = temp[y * cols + x];
    float across = (temp[y * cols + west] + temp[y * cols + east] - 2.0f * here) / rx;
    float down = (temp[north * cols + x] + temp[south * cols + x] - 2.0f * here) / ry;
    next[y * cols + x] = here + step * (power[y * cols + x] + across + down + (80.0f - here) / rz);
}
