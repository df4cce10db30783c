//! Escape counts of the Mandelbrot set, one pixel for each thread. Bound by arithmetic.

use anyhow::Result;
use cudarc::driver::PushKernelArg;
use rayon::prelude::*;
use sarek::prelude::*;

use crate::nvcc::{Module, cover};
use crate::workload::{CudaTrial, SarekTrial, Size, Trial, Work, Workload, compare};

#[device]
fn escape_count(column: usize, row: usize, step: f32, limit: u32) -> u32 {
    let re = (column as f32).mul_add(step, -2.0);
    let im = (row as f32).mul_add(step, -1.25);
    let (mut x, mut y, mut count) = (0.0f32, 0.0f32, 0);
    while count < limit && x.mul_add(x, y * y) <= 4.0 {
        (x, y) = (x.mul_add(x, (-y).mul_add(y, re)), (x + x).mul_add(y, im));
        count += 1;
    }
    count
}

#[kernel(block = (16, 16))]
fn mandelbrot(n: usize, step: f32, limit: u32, counts: &mut [u32]) {
    let id = global_id();
    if id.x < n && id.y < n {
        counts[id.y * n + id.x] = escape_count(id.x, id.y, step, limit);
    }
}

const CUDA: &str = r#"
extern "C" __global__ void mandelbrot(int n, float step, unsigned limit, unsigned* __restrict__ counts) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= n || row >= n) return;
    float re = fmaf(column, step, -2.0f), im = fmaf(row, step, -1.25f);
    float x = 0.0f, y = 0.0f;
    unsigned count = 0;
    while (count < limit && fmaf(x, x, y * y) <= 4.0f) {
        float next = fmaf(x, x, fmaf(-y, y, re));
        y = fmaf(x + x, y, im);
        x = next;
        count++;
    }
    counts[row * n + column] = count;
}
"#;

const LIMIT: u32 = 512;

/// A step has four fused multiply-adds, a product and a sum.
const FLOPS_PER_STEP: usize = 10;

pub struct Mandelbrot {
    n: usize,
    step: f32,
    expected: Vec<u32>,
}

impl Workload for Mandelbrot {
    type Output = u32;
    const NAME: &str = "mandelbrot";
    const CUDA: &str = CUDA;

    fn new(size: Size) -> Self {
        let n = size.pick(50, 4096);
        let step = 2.5 / n as f32;
        let count = |pixel| escape_count(pixel % n, pixel / n, step, LIMIT);
        let expected = (0..n * n).into_par_iter().map(count).collect();
        Self { n, step, expected }
    }

    fn describe(&self) -> String {
        format!("{0} x {0}, up to {LIMIT} steps", self.n)
    }

    fn work(&self) -> Work {
        let steps: usize = self.expected.iter().map(|&count| count as usize).sum();
        Work::Flops(FLOPS_PER_STEP * steps)
    }

    fn sarek(&self, gpu: &Device) -> Result<SarekTrial<u32>> {
        let (gpu, n, step) = (gpu.clone(), self.n, self.step);
        Ok(Trial::new(gpu.zeros(n * n)?, move |counts| {
            mandelbrot::launch(&gpu, Grid::threads((n, n)), n, step, LIMIT, counts)
        }))
    }

    fn cuda(&self, module: &Module) -> Result<CudaTrial<u32>> {
        let (kernel, stream) = module.kernel("mandelbrot")?;
        let (n, step) = (self.n, self.step);
        Ok(Trial::new(stream.alloc_zeros(n * n)?, move |counts| {
            let (mut call, side) = (stream.launch_builder(&kernel), n as i32);
            call.arg(&side).arg(&step).arg(&LIMIT).arg(counts);
            // SAFETY: these are the kernel's parameters, and `counts` has `n * n` elements.
            unsafe { call.launch(cover((n, n), (16, 16))) }.map(drop)
        }))
    }

    fn verify(&self, output: &[u32]) -> Result<()> {
        compare(output, &self.expected, 0.0)
    }
}
