//! Kernels that read one slice of words and change another, each with what it does on the host.

use sarek::prelude::*;
use sarek::{Result, Slice};

#[kernel]
pub fn add(step: u32, x: &[u32], y: &mut [u32]) {
    let i = global_id().x;
    if i >= y.len() || x[i].is_multiple_of(5) {
        return;
    }
    y[i] += x[i] ^ step;
}

#[kernel]
pub fn stride(y: &mut [u32]) {
    let mut i = global_id().x;
    while i < y.len() {
        y[i] = y[i] * 3 + (block_id().x * 100 + grid_dim().x * 7 + grid_dim().y) as u32;
        i += grid_dim().x * block_dim().x;
    }
}

#[kernel]
pub fn tally(x: &[u32], y: &[Atomic<u32>]) {
    let i = global_id().x;
    if i < x.len() {
        y[x[i] as usize % y.len()].fetch_add(x[i] | 1);
    }
}

#[kernel]
pub fn mirror(x: &[u32], y: &mut [u32]) {
    let tile = shared::<[u32; 256]>();
    let i = global_id().x;
    tile[thread_id().x] = if i < x.len() { x[i] } else { 9 };
    barrier();
    if i < y.len() {
        y[i] ^= tile[255 - thread_id().x];
    }
}

#[kernel]
pub fn ring(#[shared] held: &mut [u32], y: &mut [u32]) {
    let t = thread_id().x;
    let i = global_id().x;
    if t < held.len() {
        held[t] = if i < y.len() { y[i] } else { 1 };
    }
    barrier();
    if i < y.len() {
        y[i] += held[(t + 1) % held.len()];
    }
}

#[kernel(block = 64)]
pub fn narrow(step: u64, y: &mut [u32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] -= (step >> 32) as u32 + step as u32 + thread_id().x as u32;
    }
}

#[kernel]
pub fn blend(#[each] x: u32, #[each] y: &mut u32) {
    if x.is_multiple_of(7) {
        return;
    }
    *y = *y * 5 + x + global_id().x as u32;
}

#[device]
pub fn rounded(step: u32, y: u32) -> u32 {
    (y as f32 * 0.1 + (step % 1000) as f32).to_bits()
}

#[kernel]
pub fn round(step: u32, #[each] y: &mut u32) {
    *y = rounded(step, *y);
}

#[kernel]
pub fn gather(x: &[u32], #[each] y: &mut u32) {
    *y += x[*y as usize % x.len()];
}

/// It faults if `at` is out of bounds.
#[kernel]
pub fn poke(at: usize, y: &mut [u32]) {
    if global_id().x == 0 {
        y[at] += 1;
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    Add,
    Stride,
    Tally,
    Mirror,
    Ring(usize),
    Narrow,
    Blend,
    Round,
    Gather,
}

const STRIDE_BLOCKS: usize = 2;

impl Kernel {
    pub const EACH: [Self; 3] = [Self::Blend, Self::Round, Self::Gather];
    pub const OTHERS: [Self; 7] = [
        Self::Add,
        Self::Stride,
        Self::Tally,
        Self::Mirror,
        Self::Ring(5),
        Self::Ring(200),
        Self::Narrow,
    ];

    /// Only `Mirror` takes slices of two lengths, or an empty one.
    pub fn launch(self, gpu: &Device, step: u32, x: &Slice<u32>, y: &mut Slice<u32>) -> Result<()> {
        let grid = Grid::threads(y.len());
        match self {
            Self::Add => add::launch(gpu, grid, step, x, y),
            Self::Stride => stride::launch(gpu, Grid::blocks(STRIDE_BLOCKS), y),
            Self::Tally => tally::launch(gpu, grid, x, y),
            Self::Mirror => mirror::launch(gpu, grid, x, y),
            Self::Ring(len) => ring::launch(gpu, grid, len, y),
            Self::Narrow => narrow::launch(gpu, grid, u64::from(step) << 32 | 6, y),
            Self::Blend => blend::launch(gpu, x, y),
            Self::Round => round::launch(gpu, step, y),
            Self::Gather => gather::launch(gpu, x, y),
        }
    }

    pub fn on_host(self, step: u32, x: &[u32], y: &mut [u32]) {
        let old = y.to_vec();
        for i in 0..y.len() {
            let block = i / 256;
            let t = i % 256;
            let in_block = |from: &[u32], t, or| *from.get(block * 256 + t).unwrap_or(&or);
            match self {
                Self::Add if x[i].is_multiple_of(5) => {}
                Self::Add => y[i] += x[i] ^ step,
                Self::Stride => {
                    y[i] = y[i] * 3 + (block % STRIDE_BLOCKS * 100 + STRIDE_BLOCKS * 7 + 1) as u32
                }
                Self::Tally => y[x[i] as usize % x.len()] += x[i] | 1,
                Self::Mirror => y[i] ^= in_block(x, 255 - t, 9),
                Self::Ring(len) => y[i] += in_block(&old, (t + 1) % len, 1),
                Self::Narrow => y[i] -= step + 6 + i as u32 % 64,
                Self::Blend if x[i].is_multiple_of(7) => {}
                Self::Blend => y[i] = y[i] * 5 + x[i] + i as u32,
                Self::Round => y[i] = rounded(step, y[i]),
                Self::Gather => y[i] += x[y[i] as usize % x.len()],
            }
        }
    }
}

/// Words with no pattern.
pub fn words(seed: u64, len: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.u32(..)).collect()
}
