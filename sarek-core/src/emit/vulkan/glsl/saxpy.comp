#version 460
// `saxpy`, compiled by Sarek.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(capabilities = [4466], 4461, 32); // SignedZeroInfNanPreserve
spirv_execution_mode(capabilities = [4467], 4462, 32); // RoundingModeRTE
spirv_execution_mode(capabilities = [4464], 4459, 32); // DenormPreserve

layout(local_size_x = 256, local_size_y = 1, local_size_z = 1) in;
layout(push_constant, std430) uniform Args {
    layout(offset = 0) uint x_len;
    layout(offset = 4) uint y_len;
    layout(offset = 8) float a;
    layout(offset = 12) uint x_offset;
    layout(offset = 16) uint y_offset;
    layout(offset = 20) uint block_base_x;
} args;
layout(set = 0, binding = 0, std430) restrict readonly buffer Buffer0 { float x[]; };
layout(set = 0, binding = 1, std430) restrict buffer Buffer1 { float y[]; };
layout(set = 0, binding = 2, std430) restrict buffer Buffer2 { uint report_[]; };

void main() {
    uint fault_message_ = 0u;
    uint64_t t1 = 0ul;
    uint64_t t2 = 0ul;
    // src/main.rs:6
    uint x_start = args.x_offset >> 2u;
    uint y_start = args.y_offset >> 2u;
    switch (0) { default:
        // src/main.rs:5
        uint64_t i = (uint64_t(gl_WorkGroupID.x + args.block_base_x) * 256ul) + uint64_t(gl_LocalInvocationID.x);
        // src/main.rs:6
        if (i < uint64_t(args.y_len)) {
            // src/main.rs:7
            uint64_t t3 = uint64_t(args.x_len);
            uint t4 = uint(i);
            if (t4 >= args.x_len) {
                fault_message_ = 0u;
                t1 = t3;
                t2 = i;
                break;
            }
            uint t5 = y_start + t4;
            precise float t6 = (args.a * x[x_start + t4]) + y[t5];
            y[t5] = t6;
        }
        // src/main.rs:6
        return;
    }
    uint t7 = atomicOr(report_[0u], 1u);
    if (t7 == 0u) {
        uint t8 = fault_message_;
        uint t9 = uint(t1);
        uint t10 = uint(t1 >> 32u);
        uint t11 = uint(t2);
        uint t12 = uint(t2 >> 32u);
        report_[2u] = 0x18197ca2u;
        report_[3u] = 0x41585af8u;
        report_[4u] = t8;
        report_[5u] = t9;
        report_[6u] = t10;
        report_[7u] = t11;
        report_[8u] = t12;
    }
}
