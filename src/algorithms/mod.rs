//! Reductions, scans, sorts, histograms, matrix products, attention, norms and random numbers, written as
//! ordinary kernels that run on every back end.
//!
//! Each function takes a device or one of its streams, and buffers or views of any length. A function
//! that returns a value waits for the device. The others only queue their work, so they can be
//! [recorded](crate::Device::record).
//!
//! ```
//! use sarek::{Device, algorithms};
//!
//! let gpu = Device::best()?;
//! let x = gpu.upload(&[3, -1, 2])?;
//! assert_eq!(algorithms::sum(&gpu, &x)?, 4);
//! # Ok::<(), sarek::Error>(())
//! ```

// Every kernel here, and every function that launches one, is generic or `#[inline]`. So rustc compiles
// a kernel's code for the CPU only in a program that uses the kernel.
mod attention;
mod compact;
#[cfg(test)]
#[path = "../../tests/common/devices.rs"]
mod devices;
mod extremes;
mod gemm;
mod histogram;
mod matmul;
mod order;
mod payload;
mod random;
mod rows;
mod runs;
mod scalar;
mod scan;
mod schedule;
mod sort;
mod sum;
mod tile;
mod transpose;
mod word;

pub use attention::{AttentionOptions, attention};
pub use compact::compact;
pub use extremes::{argmax, argmin, max, min};
pub use gemm::{Activation, Epilogue, GemmInput, gemm, gemm_tf32};
pub use histogram::{byte_histogram, histogram};
pub use matmul::{Factor, matmul};
pub use random::Philox;
pub use rows::{layer_norm, softmax};
pub use scalar::{Real, Scalar};
pub use scan::{exclusive_scan, inclusive_scan};
pub use sort::{sort, sort_by_key};
pub use sum::{sum, sum_into};
pub use transpose::transpose;

use crate::{Error, Result};

/// Returns an [`Error::Algorithm`] that names `algorithm` unless `fit` is true.
fn require(algorithm: &'static str, fit: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if fit {
        return Ok(());
    }
    let problem = problem();
    Err(Error::Algorithm { algorithm, problem })
}

/// Checks that two arguments, each given as its name and length, are equally long.
fn require_same_len(
    algorithm: &'static str,
    (first, expected): (&str, usize),
    (second, len): (&str, usize),
) -> Result<()> {
    require(algorithm, len == expected, || {
        format!("`{first}` has {expected} elements, but `{second}` has {len}")
    })
}

/// Checks that an argument, given as its name and length, has `rows * columns` elements.
fn require_matrix(
    algorithm: &'static str,
    (name, len): (&str, usize),
    (rows, columns): (usize, usize),
) -> Result<()> {
    let needed = rows as u128 * columns as u128;
    require(algorithm, len as u128 == needed, || {
        format!("a {rows} x {columns} matrix has {needed} elements, but `{name}` has {len}")
    })
}

/// Checks that an argument, given as its name and shape, has the shape that the others imply.
fn require_shape(
    algorithm: &'static str,
    (name, shape): (&str, &[usize]),
    expected: &[usize],
) -> Result<()> {
    require(algorithm, shape == expected, || {
        format!("`{name}` has the shape {shape:?}, and should have {expected:?}")
    })
}
