//! `matmul` and `gemm` beside cuBLAS's `gemm_ex`, on random integers that are small enough for every sum to be exact.

use anyhow::{Result, ensure};
use cudarc::cublas::sys::{self, cublasComputeType_t as Compute, cudaDataType as Data};
use cudarc::cublas::{CudaBlas, result::gemm_ex};
use cudarc::driver::{CudaSlice, DevicePtr, DeviceRepr, ValidAsZeroBits};
use half::{bf16, f16};
use rayon::prelude::*;
use sarek::algorithms::{Epilogue, Factor, gemm, matmul};
use sarek::{Array, ArrayMut, Device, Element, Number, Slice};

use crate::cub::Cub;
use crate::cuda::Module;
use crate::data::{draw, equal};
use crate::measure::{Race, Row};
use crate::workload::{Trial, Work, Workload, trial};

/// A type that both libraries multiply.
pub trait CublasFactor:
    Factor<Product: DeviceRepr + ValidAsZeroBits> + Copy + Send + Sync + From<i8>
{
    /// cuBLAS's names for the type, for its product, and for the arithmetic.
    const TYPES: (Data, Data, Compute);
    /// Whether it has a row for every size, and not only for the largest.
    const AT_EACH_SIZE: bool;
}

macro_rules! factors {
    ($($ty:ident $own:ident $product:ident $compute:ident $at_each_size:literal;)*) => {$(
        impl CublasFactor for $ty {
            const TYPES: (Data, Data, Compute) = (Data::$own, Data::$product, Compute::$compute);
            const AT_EACH_SIZE: bool = $at_each_size;
        }
    )*};
}

factors! {
    f32 CUDA_R_32F CUDA_R_32F CUBLAS_COMPUTE_32F true;
    f16 CUDA_R_16F CUDA_R_32F CUBLAS_COMPUTE_32F true;
    bf16 CUDA_R_16BF CUDA_R_32F CUBLAS_COMPUTE_32F false;
    i8 CUDA_R_8I CUDA_R_32I CUBLAS_COMPUTE_32I false;
}

type Size = (usize, usize, usize);

fn upload<T: Element>(module: &Module, values: &[T]) -> Result<CudaSlice<u8>> {
    let mut bytes = vec![0; size_of_val(values)];
    let places = bytes.chunks_mut(size_of::<T>());
    values
        .iter()
        .zip(places)
        .for_each(|(value, place)| value.encode(place));
    module.upload(&bytes)
}

fn cublas<'a, T: CublasFactor>(
    module: &'static Module,
    (m, n, k): Size,
    a: &[T],
    b: &[T],
) -> Result<Trial<'a, T::Product>> {
    // SAFETY: the system's cuBLAS is trusted. cudarc would panic if it were missing.
    let is_present = unsafe { sys::is_culib_present() };
    ensure!(
        is_present,
        "cuBLAS did not load; add its folder to the library path"
    );
    let blas = CudaBlas::new(module.stream.clone())?;
    let a = upload(module, a)?;
    let b = upload(module, b)?;
    let (own, product, compute) = T::TYPES;
    let output = module.zeros::<T::Product>(m * n)?;
    let [m, n, k] = [m, n, k].map(|side| side as i32);
    let plain = sys::cublasOperation_t::CUBLAS_OP_N;
    Ok(trial(output, move |c| {
        let stream = &module.stream;
        let [a, b, c] = [
            a.device_ptr(stream).0,
            b.device_ptr(stream).0,
            c.device_ptr(stream).0,
        ];
        let one = &T::Product::ONE;
        let zero = &T::Product::ZERO;
        let any = sys::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT;
        let [one, zero] = [one, zero].map(|factor| std::ptr::from_ref(factor).cast());
        stream.context().bind_to_thread()?;
        // SAFETY: the buffers have these types and sizes. cuBLAS is column-major, so the factors
        // are swapped.
        unsafe {
            gemm_ex(
                *blas.handle(),
                plain,
                plain,
                n,
                m,
                k,
                one,
                b as _,
                own,
                n,
                a as _,
                own,
                k,
                zero,
                c as _,
                product,
                n,
                compute,
                any,
            )?;
        }
        anyhow::Ok(())
    }))
}

/// Freivalds' check, which is exact here: `c v` is `a (b v)`, for a vector with no zero.
fn verify<P: Number>((_, n, k): Size, a: &[i8], b: &[i8], c: &[P]) -> Result<()> {
    fn times<T: Number>(matrix: &[T], columns: usize, v: &[f64]) -> Vec<f64> {
        let dot = |row: &[T]| row.iter().zip(v).map(|(entry, v)| entry.to_f64() * v).sum();
        matrix.par_chunks(columns).map(dot).collect()
    }
    let v = draw(2, n, |rng| f64::from(rng.next_u32() % 1000 + 1));
    equal(&times(c, n, &v), &times(a, k, &times(b, n, &v)))
}

pub fn matmul_rows<T: CublasFactor>(race: &Race, _: Option<&Cub>) -> Result<Vec<Row>> {
    rows::<T>(race, matmul)
}

/// Unlike `matmul`, `gemm` may split a sum of `f32`s between blocks, as cuBLAS does.
pub fn gemm_rows(race: &Race, _: Option<&Cub>) -> Result<Vec<Row>> {
    rows::<f32>(race, |gpu, (m, n, k), a, b, c| {
        let (a, b) = (Array::new(a, [m, k])?, Array::new(b, [k, n])?);
        gemm(gpu, a, b, ArrayMut::new(c, [m, n])?, Epilogue::default())
    })
}

type Multiply<T, P> = fn(&Device, Size, &Slice<T>, &Slice<T>, &mut Slice<P>) -> sarek::Result<()>;

fn rows<T: CublasFactor>(race: &Race, multiply: Multiply<T, T::Product>) -> Result<Vec<Row>> {
    let sizes = [
        (256, 256, 256),
        (1024, 1024, 1024),
        (3000, 1000, 500),
        (64, 4096, 4096),
        (4096, 4096, 4096),
    ];
    let skipped = if T::AT_EACH_SIZE { 0 } else { sizes.len() - 1 };
    let row = |(m, n, k): Size| {
        let shrunk = |side: usize| side / race.size.pick(30, 8, 1);
        let size @ (m, n, k) = (shrunk(m), shrunk(n), shrunk(k));
        // Every sum of these is exact as an `f32`.
        let [a, b] = [(0, m * k), (1, k * n)]
            .map(|(seed, len)| draw(seed, len, |rng| rng.next_u32() as i8 >> 1));
        let [left, right] =
            [&a, &b].map(|values| Vec::from_iter(values.iter().copied().map(T::from)));
        race.run(Workload {
            size: format!("{m} x {n} x {k}"),
            work: Work::Flops(2 * m * n * k),
            sarek: &|gpu| {
                let (a, b) = (gpu.upload(&left)?, gpu.upload(&right)?);
                Ok(trial(gpu.zeros(m * n)?, move |c| {
                    multiply(gpu, size, &a, &b, c)
                }))
            },
            cuda: &|module| cublas(module, size, &left, &right),
            rayon: None,
            verify: &|c| verify(size, &a, &b, c),
        })
    };
    sizes.into_iter().skip(skipped).map(row).collect()
}
