#include <climits>

extern "C" __global__ void pathfinder(int cols, int steps, const int* wall, const int* start, int* end) {
    __shared__ int cost[256];
    int t = threadIdx.x;
    int x = blockIdx.x * (256 - 2 * steps) - steps + t;
    bool inside = x >= 0 && x < cols;
    cost[t] = inside ? start[x] : INT_MAX;
    __syncthreads();
    for (int step = 0; step < steps; step++) {
        bool active = inside && t > step && t < 255 - step;
        int best = 0;
        if (active) {
            best = min(min(cost[t - 1], cost[t]), cost[t + 1]);
        }
        __syncthreads();
        if (active) {
            cost[t] = best + wall[step * cols + x];
        }
        __syncthreads();
    }
    if (inside && t >= steps && t < 256 - steps) {
        end[x] = cost[t];
    }
}
