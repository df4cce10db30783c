constexpr int MOST = 16;

struct Particle { float x, y, z; unsigned cell; };

extern "C" __global__ void neighbours(int n, float radius, const Particle* particles,
                                      const unsigned* cell_starts, unsigned* lists, unsigned* counts) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Particle p = particles[i];
    int count = 0;
    int end = cell_starts[p.cell + 1];
    for (int j = cell_starts[p.cell]; j < end; j++) {
        Particle q = particles[j];
        float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
        if (j != i && dx * dx + dy * dy + dz * dz < radius * radius && count < MOST) {
            lists[count * n + i] = j;
            count++;
        }
    }
    counts[i] = count;
}
