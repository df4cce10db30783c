//! One layer of a network, with no copy between two libraries: cuBLAS multiplies buffers that Sarek
//! lends it, and a Sarek kernel finishes the job on cuBLAS's own stream.

mod common;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use cudarc::cublas::{self, CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use sarek::prelude::*;

/// Small whole numbers, whose sums are exact in any order.
#[device]
fn entry(seed: usize, at: usize) -> f32 {
    ((at * seed + at / 7) % 9) as f32 - 4.0
}

#[kernel]
fn generate(seed: usize, #[each] value: &mut f32) {
    *value = entry(seed, global_id().x);
}

#[kernel]
fn rectify(bias: f32, #[each] value: &mut f32) {
    *value = (*value + bias).max(0.0);
}

/// Computes max(A * B + 1, 0) with Sarek and cuBLAS together, and checks it on the host. It needs
/// an NVIDIA GPU and the cuBLAS library.
#[derive(Parser)]
struct Options {
    /// The rows and columns of each matrix
    #[arg(short, default_value_t = 300, value_parser = clap::value_parser!(i32).range(1..=2048))]
    n: i32,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let Options { n } = Options::parse();
    let side = n as usize;
    // cudarc panics where a library is missing, so both are looked for first.
    sarek::Backend::Cuda.devices()?;
    // SAFETY: the system's cuBLAS is trusted.
    let has_cublas = unsafe { cublas::sys::is_culib_present() };
    ensure!(
        has_cublas,
        "cuBLAS did not load; add its folder to the library path"
    );

    let stream = CudaContext::new(0)?.new_stream()?;
    let blas = CudaBlas::new(stream.clone())?;
    let gpu = sarek::cuda::Stream::new(&stream)?;
    let (mut a, mut b) = (gpu.zeros(side * side)?, gpu.zeros(side * side)?);
    generate::launch(&gpu, 5, &mut a)?;
    generate::launch(&gpu, 11, &mut b)?;
    let mut product = stream.alloc_zeros::<f32>(side * side)?;

    let plain = cublas::sys::cublasOperation_t::CUBLAS_OP_N;
    let config = GemmConfig {
        transa: plain,
        transb: plain,
        m: n,
        n,
        k: n,
        alpha: 1.0,
        lda: n,
        ldb: n,
        beta: 0.0,
        ldc: n,
    };
    // SAFETY: each matrix is `n` by `n`. cuBLAS is column-major, so the factors are swapped.
    unsafe { blas.gemm(config, &gpu.lend(&b)?, &gpu.lend(&a)?, &mut product)? };

    let mut product = gpu.import(product)?;
    rectify::launch(&gpu, 1.0, &mut product)?;
    for (at, found) in product.to_vec()?.into_iter().enumerate() {
        let term = |k| entry(5, at / side * side + k) * entry(11, k * side + at % side);
        let expected = ((0..side).map(term).sum::<f32>() + 1.0).max(0.0);
        ensure!(
            found == expected,
            "element {at} is {found}, but the host says {expected}"
        );
    }
    println!("{}: all {} elements equal the host's", *gpu, side * side);
    Ok(())
}
