constexpr int BLOCK = 256;

extern "C" __global__ void __launch_bounds__(BLOCK)
nbody(int n, float softening, const float4* __restrict__ bodies, float4* __restrict__ pulls) {
    __shared__ float4 tile[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    float4 mine = bodies[i];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int start = 0; start < n; start += BLOCK) {
        tile[t] = bodies[start + t];
        __syncthreads();
        #pragma unroll 64
        for (float4 other : tile) {
            float dx = other.x - mine.x, dy = other.y - mine.y, dz = other.z - mine.z;
            float inverse = rsqrtf(fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, softening))));
            float scale = other.w * inverse * (inverse * inverse);
            ax = fmaf(dx, scale, ax);
            ay = fmaf(dy, scale, ay);
            az = fmaf(dz, scale, az);
        }
        __syncthreads();
    }
    pulls[i] = make_float4(ax, ay, az, 0.0f);
}
