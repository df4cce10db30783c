//! Reductions, scans, sorts and their kin, as ordinary kernels that run on every back end.
//!
//! Each function takes a device or one of its streams, and buffers or views of any length. One that
//! returns a value waits for it. The others only queue their work, so they can be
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

mod scalar;
mod sum;
mod word;

pub use scalar::Scalar;
pub use sum::{sum, sum_into};

use crate::{Error, Result};

/// Fails, in the name of this function, unless its arguments `fit`.
fn require(algorithm: &'static str, fit: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if fit {
        return Ok(());
    }
    let problem = problem();
    Err(Error::Algorithm { algorithm, problem })
}
