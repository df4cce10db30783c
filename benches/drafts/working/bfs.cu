extern "C" __global__ void bfs(int n, unsigned level, const unsigned* offsets, const unsigned* edges,
                               const unsigned char* frontier, const unsigned char* visited, unsigned* depth) {
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node < n && frontier[node] != 0) {
        for (unsigned e = offsets[node]; e < offsets[node + 1]; e++) {
            unsigned next = edges[e];
            if (visited[next] == 0) {
                atomicMin(&depth[next], level + 1);
            }
        }
    }
}
