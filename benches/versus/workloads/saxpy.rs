//! `y = a * x + y`, one element for each thread. Bound by memory.

use anyhow::Result;
use cudarc::driver::PushKernelArg;
use rayon::prelude::*;
use sarek::prelude::*;

use crate::nvcc::{Module, cover};
use crate::workload::{CudaTrial, SarekTrial, Size, Trial, Work, Workload, compare, random};

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] = a.mul_add(x[i], y[i]);
    }
}

const CUDA: &str = r#"
extern "C" __global__ void saxpy(int n, float a, const float* __restrict__ x, float* __restrict__ y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = fmaf(a, x[i], y[i]);
}
"#;

const A: f32 = 0.7;

pub struct Saxpy {
    x: Vec<f32>,
    y: Vec<f32>,
    expected: Vec<f32>,
}

impl Workload for Saxpy {
    type Output = f32;
    const NAME: &str = "saxpy";
    const CUDA: &str = CUDA;

    fn new(size: Size) -> Self {
        let n = size.pick(10_000, 1 << 27);
        let (x, y) = (random(1, n), random(2, n));
        let expected = x
            .par_iter()
            .zip(&y)
            .map(|(&x, &y)| A.mul_add(x, y))
            .collect();
        Self { x, y, expected }
    }

    fn describe(&self) -> String {
        format!("{} elements", self.x.len())
    }

    fn work(&self) -> Work {
        Work::Bytes(3 * size_of_val(&*self.x))
    }

    fn sarek(&self, gpu: &Device) -> Result<SarekTrial<f32>> {
        let (gpu, x) = (gpu.clone(), gpu.upload(&self.x)?);
        Ok(Trial::new(gpu.upload(&self.y)?, move |y| {
            saxpy::launch(&gpu, Grid::threads(x.len()), A, &x, y)
        }))
    }

    fn cuda(&self, module: &Module) -> Result<CudaTrial<f32>> {
        let (kernel, stream) = module.kernel("saxpy")?;
        let (n, x) = (self.x.len() as i32, stream.clone_htod(&self.x)?);
        Ok(Trial::new(stream.clone_htod(&self.y)?, move |y| {
            let mut call = stream.launch_builder(&kernel);
            call.arg(&n).arg(&A).arg(&x).arg(y);
            // SAFETY: these are the kernel's parameters, and both buffers have `n` elements.
            unsafe { call.launch(cover((x.len(), 1), (256, 1))) }.map(drop)
        }))
    }

    fn verify(&self, output: &[f32]) -> Result<()> {
        compare(output, &self.expected, 0.0)
    }
}
