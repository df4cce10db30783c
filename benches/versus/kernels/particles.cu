// The fourth fields are the mass and the charge.
struct Particle { float4 position, velocity; };

extern "C" __global__ void __launch_bounds__(256)
particles_aos(int n, float dt, Particle* __restrict__ particles) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= n) return;
    float4 p = particles[i].position, v = particles[i].velocity;
    particles[i].position = make_float4(fmaf(v.x, dt, p.x), fmaf(v.y, dt, p.y), fmaf(v.z, dt, p.z), p.w);
}

extern "C" __global__ void __launch_bounds__(256)
particles_soa(int n, float dt, const float* __restrict__ vx, const float* __restrict__ vy,
              const float* __restrict__ vz, float* __restrict__ x, float* __restrict__ y,
              float* __restrict__ z) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= n) return;
    x[i] = fmaf(vx[i], dt, x[i]);
    y[i] = fmaf(vy[i], dt, y[i]);
    z[i] = fmaf(vz[i], dt, z[i]);
}
