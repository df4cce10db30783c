struct Vector { float x, y, z; };

extern "C" __global__ void springs(int n, int links, float rest, float dt, const unsigned* others,
                                   const Vector* positions, Vector* velocities) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        velocities[i].x *= 0.9f;
        velocities[i].y *= 0.9f;
        velocities[i].z *= 0.9f;
        for (int link = 0; link < links; link++) {
            int j = others[link * n + i];
            float dx = positions[j].x - positions[i].x;
            float dy = positions[j].y - positions[i].y;
            float dz = positions[j].z - positions[i].z;
            float length = sqrtf(dx * dx + dy * dy + dz * dz + 1e-6f);
            float pull = dt * (length - rest) / length;
            velocities[i].x += pull * dx;
            velocities[i].y += pull * dy;
            velocities[i].z += pull * dz;
        }
    }
}
