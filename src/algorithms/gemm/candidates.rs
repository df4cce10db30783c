//! The tile shapes that are compiled for each format, and the tuner's choice among them.
//!
//! All of a format's candidates add a sum's terms in the same order, so the choice does not affect results.

use half::{bf16, f16};

use super::epilogue::{Activation, Epilogue};
use super::tiled::{Factors, multiply_tiles};
use crate::__private::scratch;
use crate::algorithms::schedule::{is_on_host, multiprocessors};
use crate::prelude::*;
use crate::tuner::Purpose;
use crate::{Backend, Compiled, Result, Tuner};

type Launch<T, S, O> = fn(&Device, Grid, Factors<T>, Epilogue<S>, ArrayMut<O, 4>) -> Result<()>;

/// A kernel that multiplies `T`s and stores `O`s.
pub struct Candidate<T: TileInput, O> {
    name: &'static str,
    /// The rows and columns of a tile of `c`.
    tile: [usize; 2],
    threads: usize,
    compiled: fn() -> &'static Compiled,
    launch: Launch<T, T::Sum, O>,
}

/// A way to multiply, with results of type `O`.
pub trait Format<O: 'static> {
    /// An entry of a factor.
    type Entry: TileInput + 'static;

    /// From the largest tile to the smallest.
    const CANDIDATES: &'static [Candidate<Self::Entry, O>];
}

/// The format of `f32`s that tensor cores round to 10 bits of fraction.
pub enum Tf32 {}

/// Writes a kernel for each `name: [rows, columns, step] in threads`, and the format's candidates. Before
/// those come the results' types, and the method of `Terms` that adds.
macro_rules! format_kernels {
    ($format:ty: $entry:ident => $sum:ident, $outputs:tt, $method:ident, $kernels:tt) => {
        format_kernels!(@kernels $entry $sum $outputs $method $kernels);
        format_kernels!(@outputs $format, $entry $outputs $kernels);
    };
    (@kernels $entry:ident $sum:ident $outputs:tt $method:ident { $($name:ident: $shape:tt in $threads:literal,)* }) => {
        $(format_kernels!(@kernel $entry $sum $outputs $method $name $shape $threads);)*
    };
    (@kernel $entry:ident $sum:ident $outputs:tt $method:ident $name:ident [$r:literal, $c:literal, $k:literal] $threads:literal) => {
        #[kernel(block = $threads, instances(O = $outputs))]
        fn $name<O: Number>(factors: Factors<'_, $entry>, epilogue: Epilogue<'_, $sum>, c: ArrayMut<O, 4>) {
            multiply_tiles::<$entry, $sum, O, $r, $c, $k>(factors, epilogue, c, |terms| terms.$method());
        }
    };
    (@outputs $format:ty, $entry:ident [$($output:ident),*] $kernels:tt) => {
        $(format_kernels!(@output $format, $entry $output $kernels);)*
    };
    (@output $format:ty, $entry:ident $output:ident { $($name:ident: [$r:literal, $c:literal, $k:literal] in $threads:literal,)* }) => {
        impl Format<$output> for $format {
            type Entry = $entry;

            const CANDIDATES: &'static [Candidate<$entry, $output>] = &[$(Candidate {
                name: concat!(stringify!($name), " to ", stringify!($output)),
                tile: [$r, $c],
                threads: $threads,
                compiled: $name::<$output>::compiled,
                launch: |gpu, grid, factors, epilogue, c| $name::<$output>::launch(gpu, grid, factors, epilogue, c),
            }),*];
        }
    };
}

format_kernels!(f16: f16 => f32, [f16, f32], sum, {
    gemm_f16_128x256: [128, 256, 64] in 256,
    gemm_f16_256x128: [256, 128, 64] in 256,
    gemm_f16_128x192: [128, 192, 64] in 256,
    gemm_f16_128x64: [128, 64, 128] in 256,
    gemm_f16_64x32: [64, 32, 256] in 128,
});
format_kernels!(bf16: bf16 => f32, [bf16, f32], sum, {
    gemm_bf16_128x256: [128, 256, 64] in 256,
    gemm_bf16_256x128: [256, 128, 64] in 256,
    gemm_bf16_128x192: [128, 192, 64] in 256,
    gemm_bf16_128x64: [128, 64, 128] in 256,
    gemm_bf16_64x32: [64, 32, 256] in 128,
});
format_kernels!(f32: f32 => f32, [f32], exact_sum, {
    gemm_f32_256x64: [256, 64, 16] in 128,
    gemm_f32_128x64: [128, 64, 32] in 128,
    gemm_f32_64x32: [64, 32, 32] in 128,
});
format_kernels!(Tf32: f32 => f32, [f32], tf32_sum, {
    gemm_tf32: [128, 128, 32] in 128,
});
format_kernels!(f8e4m3: f8e4m3 => f32, [bf16, f32], sum, {
    gemm_e4m3: [128, 128, 128] in 128,
});
format_kernels!(f8e5m2: f8e5m2 => f32, [bf16, f32], sum, {
    gemm_e5m2: [128, 128, 128] in 128,
});
format_kernels!(i8: i8 => i32, [i32], sum, {
    gemm_i8: [128, 128, 128] in 128,
});
format_kernels!(u8: u8 => u32, [u32], sum, {
    gemm_u8: [128, 128, 128] in 128,
});

impl<T: TileInput, O> Candidate<T, O> {
    fn tiles(&self, [outer, inner, m, n]: [usize; 4]) -> usize {
        outer * inner * m.div_ceil(self.tile[0]) * n.div_ceil(self.tile[1])
    }

    /// On Hopper a block of 256 threads has its multiprocessor to itself, so it is persistent: it takes tile
    /// after tile, and its pipeline stays full in between. Otherwise each tile gets a block.
    fn grid(&self, gpu: &Device, shape: [usize; 4]) -> Grid {
        let info = gpu.info();
        let is_hopper = info.backend == Backend::Cuda && info.api_version == Some((9, 0));
        if is_hopper && self.threads >= 256 {
            Grid::blocks(self.tiles(shape).min(multiprocessors(gpu)))
        } else {
            Grid::blocks(self.tiles(shape))
        }
    }
}

/// Products of one class share a winner.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Class {
    first_candidate: &'static str,
    /// The number of matrices, m, n and k, in steps of half an octave.
    size: [u32; 4],
    /// Whether `a`, `b` and `c` are row-major.
    orders: [bool; 3],
    activation: Activation,
    reads_c: bool,
}

/// Multiplies with the fastest of `candidates`. `c` is not empty.
pub fn in_tiles<T: TileInput, O: Number>(
    gpu: &Device,
    candidates: &[Candidate<T, O>],
    factors: Factors<T>,
    epilogue: Epilogue<T::Sum>,
    mut c: ArrayMut<O, 4>,
) -> Result<()> {
    static TUNER: Tuner<Class> = Tuner::new();
    let shape @ [outer, inner, m, n] = c.shape();
    // A tile is not worth building if it would leave most of the device idle.
    let fills_device = |it: &Candidate<T, O>| 3 * it.tiles(shape) >= multiprocessors(gpu);
    let first = (candidates.iter()).position(|it| fills_device(it) && !is_on_host(gpu));
    let candidates = &candidates[first.unwrap_or(candidates.len() - 1)..];

    let size = [outer * inner, m, n, factors.part_terms as usize];
    let class = Class {
        first_candidate: candidates[0].name,
        size: size.map(|side| (side * side).max(1).ilog2()),
        orders: [factors.a.stride(3), factors.b.stride(3), c.stride(3)].map(|stride| stride == 1),
        activation: epilogue.activation,
        reads_c: epilogue.beta != Number::ZERO,
    };
    let reads_c = class.reads_c;
    let kernels = Vec::from_iter(candidates.iter().map(|it| (it.compiled)()));
    let mut launch = |at: usize, purpose| {
        let candidate = &candidates[at];
        let launch = |c| (candidate.launch)(gpu, candidate.grid(gpu, shape), factors, epilogue, c);
        if reads_c && purpose == Purpose::Trial {
            launch(ArrayMut::new(&mut *scratch(gpu, c.len())?, shape)?)
        } else {
            launch(c.view_mut())
        }
    };
    (TUNER.choose_cached(gpu, class, &kernels, &mut launch)).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algorithms::devices::on_each_device;

    /// Runs each of a format's candidates, of which a tuner would run only one. Two blocks share the tiles.
    fn check<F: Format<f32, Entry: TileInput<Sum = f32> + Number>>(gpu: &Device) -> Result<()> {
        let (m, n, k) = (260, 24, 136);
        let random = &mut fastrand::Rng::with_seed(1);
        let mut entry = |_| F::Entry::from_f32(random.f32() - 0.5);
        let [a, b] = [m * k, k * n].map(|len| Vec::from_iter((0..len).map(&mut entry)));
        let (on_a, on_b) = (gpu.upload(&a)?, gpu.upload(&b)?);
        let factors = Factors::whole(
            Array::new(&on_a, [1, 1, m, k])?,
            Array::new(&on_b, [1, 1, k, n])?,
        );
        let mut first = None;
        for candidate in F::CANDIDATES {
            let mut c = gpu.zeros(m * n)?;
            let array = ArrayMut::new(&mut c, [1, 1, m, n])?;
            (candidate.launch)(gpu, Grid::blocks(2), factors, Epilogue::default(), array)?;
            let c = c.to_vec()?;
            assert!(
                *first.get_or_insert_with(|| c.clone()) == c,
                "{} on {gpu}",
                candidate.name
            );
        }
        for (at, found) in first.into_iter().flatten().enumerate() {
            let term = |nth: usize| a[at / n * k + nth].to_f64() * b[nth * n + at % n].to_f64();
            let expected: f64 = (0..k).map(term).sum();
            assert!(
                (f64::from(found) - expected).abs() < 2e-5,
                "{found} for {expected} on {gpu}"
            );
        }
        Ok(())
    }

    #[test]
    fn every_tile_shape_gives_the_same_right_bits() {
        // A software driver would take minutes to build the large tiles, and is never given them.
        on_each_device(|gpu| match gpu.info().kind {
            crate::DeviceKind::Software => Ok(()),
            _ => check::<f16>(gpu).and(check::<f32>(gpu)),
        });
    }
}
