//! Both sides of each workload: `NAME.rs` for Sarek, and `NAME.cu` in CUDA C++.
//!
//! The two have the same algorithm and block shape, and use fused multiply-adds in the same places.

pub mod black_scholes;
pub mod chain;
pub mod convolution;
pub mod dot;
pub mod histogram;
pub mod layer_norm;
pub mod mandelbrot;
pub mod matmul_naive;
pub mod matmul_tiled;
pub mod nbody;
pub mod particles;
pub mod saxpy;
pub mod scale;
pub mod softmax;
pub mod spmv;
pub mod stencil;
pub mod transpose;
