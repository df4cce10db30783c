//! [`gemm`]: general matrix products of shaped arrays. It checks the arguments and picks a path.
//!
//! | Module | Does |
//! |---|---|
//! | `tiled` | the kernel that most products run, written on tiles |
//! | `candidates` | its instances, and the tuner's choice among them |
//! | `split` | splits k where the result is too small to fill the device |
//! | `vector` | products with one row or one column |
//! | `epilogue` | alpha, beta, the bias and the activation, for every path |
//!
//! Every kernel takes arrays of four axes: two of batch, and then a matrix's.

mod candidates;
mod epilogue;
mod split;
mod tiled;
mod vector;

use half::{bf16, f16};

use super::{require, require_shape};
use crate::Result;
use crate::prelude::*;
use candidates::Tf32;
pub(super) use candidates::{Format, in_tiles};
pub use epilogue::{Activation, Epilogue};
use epilogue::{Gate, is_float};
use split::Thresholds;
pub(super) use tiled::Factors;

/// An entry of the factors of a [`gemm`] whose result has entries of type `O`.
///
/// | Factors | Sums | `O` |
/// |---|---|---|
/// | `f32` | `f32` | `f32` |
/// | `f16`, `bf16` | `f32` | the factors' type, or `f32` |
/// | `f8e4m3`, `f8e5m2` | `f32` | `bf16` or `f32` |
/// | `i8` | `i32` | `i32` |
/// | `u8` | `u32` | `u32` |
#[diagnostic::on_unimplemented(
    message = "`gemm` cannot multiply matrices of `{Self}` into one of `{O}`",
    note = "the documentation of `GemmInput` lists the types"
)]
pub trait GemmInput<O>: Paths<O> {}

/// Seals [`GemmInput`], since it cannot be named outside `algorithms`, and picks among a type's paths.
pub trait Paths<O>: TileInput {
    fn multiply(
        gpu: &Device,
        factors: Factors<Self>,
        epilogue: Epilogue<Self::Sum>,
        c: ArrayMut<O, 4>,
    ) -> Result<()>;
}

/// Queues `c = activation(alpha * a * b + beta * c + bias)`, as the [`Epilogue`] says.
///
/// The last two axes are the matrices': m x k, k x n and m x n. Any axes before those are a batch, and are
/// the same in all three arrays. Nothing is copied, so transpose a factor with [`t`](Array::t), and share
/// it across a batch with [`broadcast`](Array::broadcast).
///
/// Floats are added in an order that depends on the shapes, the strides and the device, and is the same on
/// every run. Integers wrap. The first product of each rough size may wait for the device, to
/// [time](crate::Tuner) the tiles.
///
/// ```
/// use sarek::algorithms::{Activation, Epilogue, gemm};
/// use sarek::prelude::*;
///
/// let gpu = Device::best()?;
/// let x = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
/// let weights = gpu.upload(&[1.0f32, 1.0, 2.0, -2.0])?;
/// let mut y = gpu.zeros::<f32>(4)?;
/// let epilogue = Epilogue { activation: Activation::Relu, ..Epilogue::default() };
/// let [x, weights] = [Array::new(&x, [2, 2])?, Array::new(&weights, [2, 2])?];
/// gemm(&gpu, x, weights.t(), ArrayMut::new(&mut y, [2, 2])?, epilogue)?;
/// assert_eq!(y.to_vec()?, [3.0, 0.0, 7.0, 0.0]);
/// # Ok::<(), sarek::Error>(())
/// ```
pub fn gemm<T: GemmInput<O>, O, const N: usize>(
    gpu: &Device,
    a: Array<T, N>,
    b: Array<T, N>,
    c: ArrayMut<O, N>,
    epilogue: Epilogue<T::Sum>,
) -> Result<()> {
    match checked("gemm", a, b, c, &epilogue)? {
        Some((factors, c)) => T::multiply(gpu, factors, epilogue, c),
        None => Ok(()),
    }
}

/// A [`gemm`] of `f32`s that keeps only 10 bits of each factor's fraction, so that tensor cores can run it.
pub fn gemm_tf32<const N: usize>(
    gpu: &Device,
    a: Array<f32, N>,
    b: Array<f32, N>,
    c: ArrayMut<f32, N>,
    epilogue: Epilogue<f32>,
) -> Result<()> {
    let Some((factors, c)) = checked("gemm_tf32", a, b, c, &epilogue)? else {
        return Ok(());
    };
    split::multiply(
        gpu,
        Thresholds::TENSOR_CORES,
        Tf32::CANDIDATES,
        Tf32::CANDIDATES,
        factors,
        epilogue,
        c,
    )
}

/// Checks the arguments, and gives the arrays four axes. There is nothing to do if `c` is empty.
fn checked<'a, 'c, T, S: Number, O, const N: usize>(
    name: &'static str,
    a: Array<'a, T, N>,
    b: Array<'a, T, N>,
    c: ArrayMut<'c, O, N>,
    epilogue: &Epilogue<S>,
) -> Result<Option<(Factors<'a, T>, ArrayMut<'c, O, 4>)>> {
    const { assert!(N >= 2, "a matrix has two axes; `reshape` a vector") };
    let (m, n, k) = (a.extent(N - 2), b.extent(N - 1), a.extent(N - 1));
    let batch_of = |matrix: [usize; 2]| [&a.shape()[..N - 2], &matrix].concat();
    require_shape(name, ("b", &b.shape()), &batch_of([k, n]))?;
    require_shape(name, ("c", &c.shape()), &batch_of([m, n]))?;
    if let Some(bias) = epilogue.bias {
        require_shape(name, ("bias", &bias.shape()), &[n])?;
    }
    let activation = epilogue.activation;
    require(
        name,
        is_float::<S>() || Gate::of(activation).is_none(),
        || format!("the activation `{activation:?}` needs floats"),
    )?;
    if c.is_empty() {
        return Ok(None);
    }
    let padded = |shape: [usize; N]| {
        let mut padded = [1; 4];
        padded[4 - N..].copy_from_slice(&shape);
        padded
    };
    let factors = Factors::whole(
        a.broadcast(padded(a.shape())),
        b.broadcast(padded(b.shape())),
    );
    let shape = padded(c.shape());
    Ok(Some((factors, c.reshape(shape))))
}

/// Implements [`GemmInput`] for each pair of types, with the body that picks its path.
macro_rules! inputs {
    ($($entry:ident => $output:ident),*: |$gpu:ident, $factors:ident, $epilogue:ident, $c:ident| $body:expr) => {$(
        impl GemmInput<$output> for $entry {}

        impl Paths<$output> for $entry {
            #[inline]
            fn multiply($gpu: &Device, $factors: Factors<Self>, $epilogue: Epilogue<Self::Sum>, $c: ArrayMut<$output, 4>) -> Result<()> {
                $body
            }
        }
    )*};
}

inputs!(f32 => f32, f16 => f16, f16 => f32, bf16 => bf16, bf16 => f32: |gpu, factors, epilogue, c| {
    if vector::suits(gpu, &c) {
        return vector::multiply(gpu, factors, epilogue, c);
    }
    let thresholds = if size_of::<Self>() == 4 { Thresholds::EXACT } else { Thresholds::TENSOR_CORES };
    split::multiply(gpu, thresholds, Self::CANDIDATES, Self::CANDIDATES, factors, epilogue, c)
});

inputs!(f8e4m3 => bf16, f8e4m3 => f32, f8e5m2 => bf16, f8e5m2 => f32: |gpu, factors, epilogue, c| {
    split::multiply(gpu, Thresholds::TENSOR_CORES, Self::CANDIDATES, Self::CANDIDATES, factors, epilogue, c)
});

inputs!(i8 => i32, u8 => u32: |gpu, factors, epilogue, c| {
    in_tiles(gpu, Self::CANDIDATES, factors, epilogue, c)
});
