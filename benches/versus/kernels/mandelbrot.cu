extern "C" __global__ void __launch_bounds__(256)
mandelbrot(int n, float step, unsigned limit, unsigned* __restrict__ counts) {
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    if (column >= n || row >= n) return;
    float re = fmaf(column, step, -2.0f), im = fmaf(row, step, -1.25f);
    float x = 0.0f, y = 0.0f;
    unsigned count = 0;
    while (count < limit && fmaf(x, x, y * y) <= 4.0f) {
        float next = fmaf(x, x, fmaf(-y, y, re));
        y = fmaf(x + x, y, im);
        x = next;
        count++;
    }
    counts[row * n + column] = count;
}
