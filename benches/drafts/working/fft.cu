constexpr int BITS = 9;
constexpr int POINTS = 1 << BITS;

struct Complex { float re, im; };

extern "C" __global__ void fft(const Complex* twiddles, const Complex* signal, Complex* spectrum) {
    __shared__ Complex data[POINTS];
    int first = blockIdx.x * POINTS;
    int t = threadIdx.x;
    for (int i = t; i < POINTS; i += POINTS / 2) {
        data[__brev(i) >> (32 - BITS)] = signal[first + i];
    }
    __syncthreads();
    for (int stage = 0; stage < BITS; stage++) {
        int span = 1 << stage;
        int k = t & (span - 1);
        int i = ((t >> stage) << (stage + 1)) + k;
        Complex w = twiddles[k << (BITS - 1 - stage)];
        Complex a = data[i], b = data[i + span];
        float re = w.re * b.re - w.im * b.im;
        float im = w.re * b.im + w.im * b.re;
        data[i] = {a.re + re, a.im + im};
        data[i + span] = {a.re - re, a.im - im};
        __syncthreads();
    }
    for (int i = t; i < POINTS; i += POINTS / 2) {
        spectrum[first + i] = data[i];
    }
}
