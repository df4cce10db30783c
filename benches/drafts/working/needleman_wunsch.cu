constexpr int LEN = 64;

extern "C" __global__ void needleman_wunsch(short gap, const signed char* similarity,
                                            const unsigned char* a, const unsigned char* b, short* scores) {
    __shared__ short table[LEN + 1][LEN + 1];
    int pair = blockIdx.x;
    int t = threadIdx.x;
    if (t == 0) {
        table[0][0] = 0;
    }
    table[0][t + 1] = -gap * (t + 1);
    table[t + 1][0] = -gap * (t + 1);
    __syncthreads();
    for (int diagonal = 0; diagonal < 2 * LEN - 1; diagonal++) {
        if (t <= diagonal && diagonal - t < LEN) {
            int j = diagonal - t;
            int alike = similarity[a[pair * LEN + t] * 24 + b[pair * LEN + j]];
            int skipped = max(table[t][j + 1], table[t + 1][j]) - gap;
            table[t + 1][j + 1] = max(skipped, table[t][j] + alike);
        }
        __syncthreads();
    }
    if (t == 0) {
        scores[pair] = table[LEN][LEN];
    }
}
