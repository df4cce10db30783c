#include <cstdint>

extern "C" __global__ void conv_i8(int batch, int inputs, int outputs, int side, const int8_t* x,
                                   const int8_t* weights, int8_t* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int out_side = side - 2;
    if (i >= batch * outputs * out_side * out_side) return;
    int col = i % out_side;
    int row = i / out_side % out_side;
    int filter = i / (out_side * out_side) % outputs;
    int image = i / (out_side * out_side * outputs);
    int sum = 0;
    for (int c = 0; c < inputs; c++) {
        for (int r = 0; r < 3; r++) {
            for (int s = 0; s < 3; s++) {
                int8_t pixel = x[((image * inputs + c) * side + row + r) * side + col + s];
                sum += pixel * weights[((filter * inputs + c) * 3 + r) * 3 + s];
            }
        }
    }
    out[i] = min(max(sum >> 10, 0), 127);
}
