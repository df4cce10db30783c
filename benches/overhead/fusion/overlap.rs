//! Overlap of transfers and compute: chunks are uploaded, processed and downloaded, on one stream and on
//! three.

use anyhow::{Result, ensure};
use sarek::prelude::*;

use super::Row;
use crate::Scale;
use crate::measure::take_turns;

const CHUNKS: usize = 8;

/// Enough to make the kernel about as long as a transfer.
const ITERATIONS: u32 = 1000;

#[device]
fn churned(iterations: u32, x: u32) -> u32 {
    (0..iterations).fold(x, |y, _| y.wrapping_mul(y).wrapping_add(x))
}

#[kernel]
fn churn(iterations: u32, #[each] x: u32, #[each] y: &mut u32) {
    *y = churned(iterations, x);
}

pub(super) fn row(gpu: &Device, scale: &Scale) -> Result<Row> {
    let len = scale.lens[1] / CHUNKS;
    let streams = [gpu.stream()?, gpu.stream()?];
    let (mut buffers, mut hosts) = (Vec::new(), Vec::new());
    for chunk in 0..CHUNKS as u32 {
        let mut input = gpu.pinned::<u32>(len)?;
        input.fill(chunk + 5);
        hosts.push((input, gpu.pinned::<u32>(len)?));
        buffers.push((gpu.zeros::<u32>(len)?, gpu.zeros::<u32>(len)?));
    }
    let times = take_turns(2, scale.rounds, |who| {
        let [up, down] = streams
            .each_ref()
            .map(|stream| if who == 0 { gpu } else { &**stream });
        let mut queued = Vec::new();
        for ((input, output), (x, y)) in hosts.drain(..).zip(&mut buffers) {
            let written = up.write_async(x, input)?;
            churn::launch(gpu, ITERATIONS, x, y)?;
            queued.push((written, down.read_async(y, output)?));
        }
        for ((written, read), chunk) in queued.into_iter().zip(5..) {
            let (input, mut output) = (written.wait()?, read.wait()?);
            let ends = [0, len - 1].map(|at| std::mem::take(&mut output[at]));
            ensure!(ends == [churned(ITERATIONS, chunk); 2], "a chunk is wrong");
            hosts.push((input, output));
        }
        Ok(())
    })?;
    drop(streams);
    gpu.sync()?;
    Ok(Row {
        work: format!(
            "{CHUNKS} chunks of {} KiB, in, worked on and out",
            len / 256
        ),
        unit: "pass",
        before: ("one stream", times[0]),
        after: ("three streams", times[1]),
    })
}
