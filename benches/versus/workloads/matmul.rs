//! A matrix product through tiles of shared memory, one entry for each thread. Bound by reads of
//! shared memory.

use anyhow::Result;
use cudarc::driver::PushKernelArg;
use rayon::prelude::*;
use sarek::prelude::*;

use crate::nvcc::{Module, cover};
use crate::workload::{CudaTrial, SarekTrial, Size, Trial, Work, Workload, compare, random};

#[device]
const TILE: usize = 16;

/// `n` is a multiple of `TILE`.
#[kernel(block = (TILE, TILE))]
fn matmul(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
    let a_tile = shared::<[[f32; TILE]; TILE]>();
    let b_tile = shared::<[[f32; TILE]; TILE]>();
    let t = thread_id();
    let (row, column) = (global_id().y, global_id().x);
    let mut sum = 0.0f32;
    for start in (0..n).step_by(TILE) {
        a_tile[t.y][t.x] = a[row * n + start + t.x];
        b_tile[t.y][t.x] = b[(start + t.y) * n + column];
        barrier();
        for k in 0..TILE {
            sum = a_tile[t.y][k].mul_add(b_tile[k][t.x], sum);
        }
        barrier();
    }
    c[row * n + column] = sum;
}

const CUDA: &str = r#"
constexpr int TILE = 16;

extern "C" __global__ void __launch_bounds__(TILE * TILE)
matmul(int n, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, column = blockIdx.x * TILE + tx;
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + column];
        __syncthreads();
        #pragma unroll
        for (int k = 0; k < TILE; k++) sum = fmaf(a_tile[ty][k], b_tile[k][tx], sum);
        __syncthreads();
    }
    c[row * n + column] = sum;
}
"#;

pub struct Matmul {
    n: usize,
    a: Vec<f32>,
    b: Vec<f32>,
    expected: Vec<f32>,
}

impl Workload for Matmul {
    type Output = f32;
    const NAME: &str = "matmul";
    const CUDA: &str = CUDA;

    fn new(size: Size) -> Self {
        let n = size.pick(3 * TILE, 4096);
        let (a, b) = (random(1, n * n), random(2, n * n));
        let mut expected = vec![0.0; n * n];
        // A band of rows shares each row of `b` while that is in the cache.
        let bands = expected
            .par_chunks_mut(TILE * n)
            .zip(a.par_chunks(TILE * n));
        bands.for_each(|(c, a)| {
            for (k, b_row) in b.chunks(n).enumerate() {
                for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(n)) {
                    let scale = a_row[k];
                    c_row
                        .iter_mut()
                        .zip(b_row)
                        .for_each(|(c, b)| *c += scale * b);
                }
            }
        });
        Self { n, a, b, expected }
    }

    fn describe(&self) -> String {
        format!("{0} x {0}, tiles of {TILE} x {TILE}", self.n)
    }

    fn work(&self) -> Work {
        Work::Flops(2 * self.n.pow(3))
    }

    fn sarek(&self, gpu: &Device) -> Result<SarekTrial<f32>> {
        let (gpu, n, a, b) = (
            gpu.clone(),
            self.n,
            gpu.upload(&self.a)?,
            gpu.upload(&self.b)?,
        );
        Ok(Trial::new(gpu.zeros(n * n)?, move |c| {
            matmul::launch(&gpu, Grid::threads((n, n)), n, &a, &b, c)
        }))
    }

    fn cuda(&self, module: &Module) -> Result<CudaTrial<f32>> {
        let (kernel, stream) = module.kernel("matmul")?;
        let (n, a, b) = (
            self.n,
            stream.clone_htod(&self.a)?,
            stream.clone_htod(&self.b)?,
        );
        Ok(Trial::new(stream.alloc_zeros(n * n)?, move |c| {
            let (mut call, side) = (stream.launch_builder(&kernel), n as i32);
            call.arg(&side).arg(&a).arg(&b).arg(c);
            // SAFETY: these are the kernel's parameters, and whole tiles cover each matrix.
            unsafe { call.launch(cover((n, n), (TILE, TILE))) }.map(drop)
        }))
    }

    /// The host does not fuse. The tolerance is far below the 0.25 of an average missed term.
    fn verify(&self, output: &[f32]) -> Result<()> {
        compare(output, &self.expected, 1e-3)
    }
}
