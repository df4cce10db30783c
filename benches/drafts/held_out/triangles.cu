extern "C" __global__ void triangles(int edges, const unsigned* offsets, const unsigned* sources,
                                     const unsigned* targets, unsigned* counts) {
    int e = blockIdx.x * blockDim.x + threadIdx.x;
    if (e >= edges) return;
    unsigned u = sources[e], v = targets[e];
    unsigned i = offsets[u], i_end = offsets[u + 1];
    unsigned j = offsets[v], j_end = offsets[v + 1];
    unsigned count = 0;
    while (i < i_end && j < j_end) {
        unsigned a = targets[i], b = targets[j];
        if (a == b) count++;
        if (a <= b) i++;
        if (b <= a) j++;
    }
    counts[e] = count;
}
