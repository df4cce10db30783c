// The C++ side of `graphs.rs`.
extern "C" __global__ void __launch_bounds__(256)
relax(unsigned a, unsigned n, const unsigned* __restrict__ x, unsigned* __restrict__ y) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] * 3 + (x[n - 1 - i] ^ a);
}
