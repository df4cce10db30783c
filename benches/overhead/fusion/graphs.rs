//! Replays of dependent kernels, and of a chain of `#[each]` kernels.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaGraph, CudaSlice, CudaStream, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use sarek::Backend;
use sarek::prelude::*;

use super::Row;
use crate::Scale;
use crate::measure::take_turns;
use crate::nvcc::{Nvcc, Source};
use crate::required::is_required;

const LEN: usize = 4096;
const KERNELS: u32 = 100;

/// Each element needs another thread's, so no two of these can be fused.
#[kernel]
fn relax(a: u32, x: &[u32], y: &mut [u32]) {
    let (i, n) = (global_id().x, y.len());
    if i < n {
        y[i] = x[i].wrapping_mul(3).wrapping_add(x[n - 1 - i] ^ a);
    }
}

fn start() -> Vec<u32> {
    (0..LEN as u32).collect()
}

/// The first buffer after this many passes over all the kernels.
fn relaxed(passes: u32) -> Vec<u32> {
    let next = |x: Vec<u32>, a| {
        let pairs = x.iter().zip(x.iter().rev());
        pairs
            .map(|(own, other)| own.wrapping_mul(3).wrapping_add(other ^ a))
            .collect()
    };
    (0..passes).flat_map(|_| 0..KERNELS).fold(start(), next)
}

/// The same kernels from nvcc, in a graph that the driver captured, with none of Sarek.
struct Cpp {
    graph: CudaGraph,
    stream: Arc<CudaStream>,
    buffers: [CudaSlice<u32>; 2],
}

impl Cpp {
    fn new(gpu: &Device) -> Result<Self> {
        let nvcc = Nvcc::find(
            gpu.info()
                .api_version
                .context("the card has no compute capability")?,
        )?;
        let folder = std::env::temp_dir().join(format!("sarek-overhead-{}", std::process::id()));
        let text = include_str!("relax.cu");
        let fast_math = false;
        let cubin = nvcc.build(Source { text, fast_math }, &folder);
        std::fs::remove_dir_all(&folder)?;
        let context = CudaContext::new(0)?;
        // SAFETY: there is only one stream, which orders all work.
        unsafe { context.disable_event_tracking() };
        let kernel = context
            .load_module(Ptx::from_binary(cubin?))?
            .load_function("relax")?;
        let stream = context.new_stream()?;
        let mut buffers = [stream.clone_htod(&start())?, stream.alloc_zeros(LEN)?];
        let config = LaunchConfig {
            grid_dim: (LEN as u32 / 256, 1, 1),
            block_dim: (256, 1, 1),
            shared_mem_bytes: 0,
        };
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        for a in 0..KERNELS {
            let [x, y] = &mut buffers;
            let n = LEN as u32;
            // SAFETY: these are the kernel's parameters, and both buffers have `n` elements.
            unsafe {
                stream
                    .launch_builder(&kernel)
                    .arg(&a)
                    .arg(&n)
                    .arg(&*x)
                    .arg(y)
                    .launch(config)?
            };
            buffers.reverse();
        }
        // cudarc has no value for "no flags", and this one changes nothing in such a graph.
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        let graph = stream.end_capture(flags)?.context("the capture is empty")?;
        // The graph needs its module.
        std::mem::forget(kernel);
        Ok(Self {
            graph,
            stream,
            buffers,
        })
    }
}

fn dependent(gpu: &Device, scale: &Scale, notes: &mut Vec<String>) -> Result<Vec<Row>> {
    let mut buffers = [gpu.upload(&start())?, gpu.zeros(LEN)?];
    let mut pass = || {
        (0..KERNELS).try_for_each(|a| {
            let [x, y] = &mut buffers;
            relax::launch(gpu, Grid::threads(LEN), a, x, y).map(|()| buffers.reverse())
        })
    };
    let graph = gpu.record(&mut pass)?;
    ensure!(
        graph.commands() == KERNELS as usize,
        "dependent kernels were fused"
    );
    let cpp = match (gpu.backend() == Backend::Cuda)
        .then(|| Cpp::new(gpu))
        .transpose()
    {
        Err(why) if !is_required("nvcc") => {
            notes.push(format!("Skipped CUDA C++: {why:#}"));
            None
        }
        other => other?,
    };
    let passes = scale.launches.div_ceil(KERNELS);
    let mut counts = [0; 3];
    let times = take_turns(2 + usize::from(cpp.is_some()), scale.rounds, |who| {
        counts[who] += passes;
        if let Some(cpp) = cpp.as_ref().filter(|_| who == 2) {
            (0..passes).try_for_each(|_| cpp.graph.launch())?;
            return Ok(cpp.stream.synchronize()?);
        }
        (0..passes).try_for_each(|_| if who == 0 { graph.replay() } else { pass() })?;
        Ok(gpu.sync()?)
    })?;
    ensure!(
        buffers[0].to_vec()? == relaxed(counts[0] + counts[1]),
        "a replay is wrong"
    );
    if let Some(cpp) = &cpp {
        ensure!(
            cpp.stream.clone_dtoh(&cpp.buffers[0])? == relaxed(counts[2]),
            "the C++ is wrong"
        );
    }
    let row = |(how, time): (&'static str, &f64)| Row {
        work: format!("{KERNELS} dependent kernels"),
        unit: "pass",
        before: (how, time / f64::from(passes)),
        after: ("replayed", times[0] / f64::from(passes)),
    };
    Ok(["launched singly", "CUDA C++ graph"]
        .into_iter()
        .zip(&times[1..])
        .map(row)
        .collect())
}

#[kernel]
fn scale_by(a: f32, #[each] y: &mut f32) {
    *y *= a;
}

#[kernel]
fn shift(b: f32, #[each] y: &mut f32) {
    *y += b;
}

#[kernel]
fn clip(most: f32, #[each] y: &mut f32) {
    *y = y.min(most);
}

#[kernel]
fn square(#[each] y: &mut f32) {
    *y *= *y;
}

fn chain(gpu: &Device, scale: &Scale) -> Result<Row> {
    let start = |at: usize| (at % 1000) as f32 * 0.003;
    let mut y = gpu.upload(&Vec::from_iter((0..scale.chain_len).map(start)))?;
    let mut pass = || {
        scale_by::launch(gpu, 0.9, &mut y)?;
        shift::launch(gpu, -1.3, &mut y)?;
        clip::launch(gpu, 1.1, &mut y)?;
        square::launch(gpu, &mut y)
    };
    let graph = gpu.record(&mut pass)?;
    let mut passes = 0;
    let times = take_turns(2, scale.rounds, |who| {
        passes += 1;
        if who == 0 { pass() } else { graph.replay() }?;
        Ok(gpu.sync()?)
    })?;
    let after = |at| {
        (0..passes).fold(start(at), |y, _| {
            let y = (y * 0.9 - 1.3).min(1.1);
            y * y
        })
    };
    let expected = Vec::from_iter((0..1000).map(after));
    let is_right = y
        .to_vec()?
        .chunks(1000)
        .all(|chunk| expected.starts_with(chunk));
    ensure!(is_right, "a chain is wrong");
    Ok(Row {
        work: format!(
            "4 `#[each]` kernels on 2^{} elements",
            scale.chain_len.ilog2()
        ),
        unit: "pass",
        before: ("launched singly", times[0]),
        after: ("replayed", times[1]),
    })
}

pub(super) fn rows(gpu: &Device, scale: &Scale, notes: &mut Vec<String>) -> Result<Vec<Row>> {
    let mut rows = dependent(gpu, scale, notes)?;
    rows.push(chain(gpu, scale)?);
    Ok(rows)
}
