//! A sum for each block: threads stride over the input, then add up in a tree in shared memory.
//! Bound by memory.

use anyhow::Result;
use cudarc::driver::PushKernelArg;
use rayon::prelude::*;
use sarek::prelude::*;

use crate::nvcc::{Module, cover};
use crate::workload::{CudaTrial, SarekTrial, Size, Trial, Work, Workload, compare, random};

#[device]
const BLOCK: usize = 256;

#[kernel(block = BLOCK)]
fn block_sums(x: &[f32], sums: &mut [f32]) {
    let partial = shared::<[f32; BLOCK]>();
    let t = thread_id().x;
    let mut sum = 0.0;
    for i in (global_id().x..x.len()).step_by(grid_dim().x * BLOCK) {
        sum += x[i];
    }
    partial[t] = sum;
    barrier();
    let mut half = BLOCK / 2;
    while half > 0 {
        if t < half {
            partial[t] += partial[t + half];
        }
        barrier();
        half /= 2;
    }
    if t == 0 {
        sums[block_id().x] = partial[0];
    }
}

const CUDA: &str = r#"
constexpr int BLOCK = 256;

extern "C" __global__ void __launch_bounds__(BLOCK)
block_sums(int n, const float* __restrict__ x, float* __restrict__ sums) {
    __shared__ float partial[BLOCK];
    int t = threadIdx.x;
    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + t; i < n; i += gridDim.x * BLOCK) sum += x[i];
    partial[t] = sum;
    __syncthreads();
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        if (t < half) partial[t] += partial[t + half];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}
"#;

/// About how many elements each thread adds up.
const PER_THREAD: usize = 64;

pub struct Reduction {
    x: Vec<f32>,
    expected: Vec<f32>,
}

impl Workload for Reduction {
    type Output = f32;
    const NAME: &str = "reduction";
    const CUDA: &str = CUDA;

    fn new(size: Size) -> Self {
        let x = random(1, size.pick(50_000, 1 << 27));
        let blocks = x.len().div_ceil(BLOCK * PER_THREAD);
        let sum = |block: usize| {
            let chunks = x.chunks(BLOCK).skip(block).step_by(blocks);
            chunks.flatten().copied().map(f64::from).sum::<f64>() as f32
        };
        let expected = (0..blocks).into_par_iter().map(sum).collect();
        Self { x, expected }
    }

    fn describe(&self) -> String {
        format!("{} elements", self.x.len())
    }

    fn work(&self) -> Work {
        Work::Bytes(size_of_val(&*self.x))
    }

    fn sarek(&self, gpu: &Device) -> Result<SarekTrial<f32>> {
        let (gpu, x, blocks) = (gpu.clone(), gpu.upload(&self.x)?, self.expected.len());
        Ok(Trial::new(gpu.zeros(blocks)?, move |sums| {
            block_sums::launch(&gpu, Grid::blocks(blocks), &x, sums)
        }))
    }

    fn cuda(&self, module: &Module) -> Result<CudaTrial<f32>> {
        let (kernel, stream) = module.kernel("block_sums")?;
        let (n, x) = (self.x.len() as i32, stream.clone_htod(&self.x)?);
        let blocks = self.expected.len();
        Ok(Trial::new(stream.alloc_zeros(blocks)?, move |sums| {
            let mut call = stream.launch_builder(&kernel);
            call.arg(&n).arg(&x).arg(sums);
            // SAFETY: these are the kernel's parameters, and `sums` has an element for each block.
            unsafe { call.launch(cover((blocks * BLOCK, 1), (BLOCK, 1))) }.map(drop)
        }))
    }

    /// The host sums in `f64`. The tolerance is far below the 0.5 of an average missed element.
    fn verify(&self, output: &[f32]) -> Result<()> {
        compare(output, &self.expected, 1e-3)
    }
}
