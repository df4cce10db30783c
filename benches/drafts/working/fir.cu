extern "C" __global__ void fir(int frames, int channels, int taps, const short* filter,
                               const short* sound, short* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < frames * channels) {
        int frame = i / channels;
        int channel = i % channels;
        int sum = 0;
        for (int k = 0; k < taps; k++) {
            if (frame >= k) {
                sum += filter[k] * sound[(frame - k) * channels + channel];
            }
        }
        out[i] = min(max(sum >> 15, -32768), 32767);
    }
}
