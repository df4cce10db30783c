//! Loops of small launches, with the window off and on.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sarek::prelude::*;

use super::Row;
use crate::Scale;
use crate::measure::take_turns;

const LEN: usize = 4096;
const MEMBERS: usize = 8;

#[kernel(instances(K = [1, 3, 5, 7, 9, 11, 13, 15]))]
fn step<const K: u32>(a: u32, x: &[u32], y: &mut [u32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] = y[i].wrapping_mul(K).wrapping_add(x[i] ^ a);
    }
}

type Launch =
    fn(&Device, Grid, u32, &sarek::Slice<u32>, &mut sarek::Slice<u32>) -> sarek::Result<()>;

/// Eight different kernels.
const KERNELS: [Launch; MEMBERS] = [
    step::<1>::launch,
    step::<3>::launch,
    step::<5>::launch,
    step::<7>::launch,
    step::<9>::launch,
    step::<11>::launch,
    step::<13>::launch,
    step::<15>::launch,
];

/// A loop over the kernels, which write this many different buffers.
struct Loop {
    x: Buffer<u32>,
    outputs: Vec<Buffer<u32>>,
    launches: u32,
    runs: u32,
}

impl Loop {
    fn new(gpu: &Device, outputs: usize, launches: u32) -> Result<Self> {
        Ok(Self {
            x: gpu.upload(&[1; LEN])?,
            outputs: (0..outputs)
                .map(|_| gpu.zeros(LEN))
                .collect::<Result<_, _>>()?,
            launches,
            runs: 0,
        })
    }

    /// `each` is called after every launch.
    fn run(&mut self, mut each: impl FnMut()) -> Result<()> {
        let gpu = self.x.device();
        let count = self.outputs.len();
        for at in 0..self.launches as usize {
            let y = &mut self.outputs[at % count];
            KERNELS[at % MEMBERS](gpu, Grid::threads(LEN), at as u32, &self.x, y)?;
            each();
        }
        self.runs += 1;
        Ok(gpu.sync()?)
    }

    fn verify(&self) -> Result<()> {
        let mut expected = vec![0u32; self.outputs.len()];
        for at in (0..self.runs).flat_map(|_| 0..self.launches) {
            let y = &mut expected[at as usize % self.outputs.len()];
            *y = y
                .wrapping_mul(at % MEMBERS as u32 * 2 + 1)
                .wrapping_add(1 ^ at);
        }
        for (output, expected) in self.outputs.iter().zip(expected) {
            ensure!(
                output.to_vec()? == [expected; LEN],
                "a loop gave a wrong result"
            );
        }
        Ok(())
    }

    fn row(&mut self, work: &str, scale: &Scale) -> Result<Row> {
        let gpu = self.x.device().clone();
        let times = take_turns(2, 4 * scale.rounds, |who| {
            gpu.set_fusion(who == 1)?;
            self.run(|| ())
        })?;
        self.verify()?;
        gpu.set_fusion(true)?;
        let each = |who: usize| times[who] / f64::from(self.launches);
        Ok(Row {
            work: work.into(),
            unit: "launch",
            before: ("window off", each(0)),
            after: ("window on", each(1)),
        })
    }

    /// Runs until the window has built its kernels, and says how that went.
    fn warm_up(&mut self) -> Result<String> {
        let gpu = self.x.device().clone();
        let start = Instant::now();
        let mut longest = Duration::ZERO;
        while gpu.fusion_stats().kernels == 0 || gpu.fusion_stats().building > 0 {
            ensure!(start.elapsed().as_secs() < 60, "the window fused nothing");
            let mut last = Instant::now();
            self.run(|| {
                longest = longest.max(std::mem::replace(&mut last, Instant::now()).elapsed())
            })?;
        }
        let backend = gpu.backend();
        let took = start.elapsed();
        Ok(format!(
            "{backend}: the 8 were fused after {took:.0?}, and the longest launch meanwhile took {longest:.1?}."
        ))
    }
}

pub(super) fn rows(gpu: &Device, scale: &Scale, notes: &mut Vec<String>) -> Result<Vec<Row>> {
    let mut dependent = Loop::new(gpu, 1, scale.launches)?;
    let mut independent = Loop::new(gpu, MEMBERS, scale.launches)?;
    let nothing = dependent.row("8 dependent launches", scale)?;
    notes.push(independent.warm_up()?);
    Ok(vec![
        independent.row("8 independent launches", scale)?,
        nothing,
        // The window now holds back the first of each eight launches, and then cannot fuse it.
        dependent.row("the same, once the 8 have a fused kernel", scale)?,
    ])
}
