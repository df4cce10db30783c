//! What a real device seldom shows: that streams never race, however they are scheduled, and
//! what happens when a fused kernel fails or the cache is full.

mod coarsen;
mod locks;
pub(crate) mod mock;
mod specialize;

use sarek_core::testing::Rng;
use sarek_core::verify;

use crate::api::{Args, Buffer, Device, Slice};
use crate::base::{Grid, Result};

use crate::kernel::Compiled;
use mock::Flaw;

/// A kernel that may read its first argument and write its second.
fn kernel(name: usize) -> Compiled {
    let ir = format!(
        r#"kernel "k{name}" block 32 1 1
        param "x" slice read u32  param "y" slice write u32
        memory "x" buffer p0 0  memory "y" buffer p1 0
        spans "k.rs" 1
        body {{ %0 u32 = load m0 u32[0u32]  store m1 u32[0u32] %0 }}"#
    );
    // SAFETY: the mock runs nothing.
    unsafe { Compiled::from_ir(verify::parse(&ir).unwrap()).unwrap() }
}

fn launch(kernel: &Compiled, gpu: &Device, x: &Slice<u32>, y: &mut Slice<u32>) -> Result<()> {
    let mut args = Args::new();
    args.set_slice(0, x).set_slice_mut(1, y);
    kernel.launch(gpu, Grid::blocks(1), &args)
}

/// Random work on four streams. There are enough views to overflow the history.
fn exercise(seed: u64, gpu: &Device) -> Result<()> {
    const LEN: usize = 40;
    let random = &mut Rng::new(seed);
    let kernel = kernel(0);
    let mut streams = vec![gpu.clone(); 4];
    let mut buffers = Vec::from_iter((0..12).map(|_| gpu.zeros::<u32>(LEN).unwrap()));
    let mut at = 0;
    let mut graph = None;
    for _ in 0..3000 {
        if random.one_in(4) {
            at = random.below(streams.len());
        }
        let stream = streams[at].clone();
        let first = random.below(12);
        let pair = buffers.get_disjoint_mut([first, (first + 1 + random.below(11)) % 12]);
        let [from, to] = pair.unwrap();
        let len = 1 + random.below(8);
        let [start, end] = [(); 2].map(|()| random.below(LEN - len));
        let x = from.view(start..start + len)?;
        let mut y = to.view_mut(end..end + len)?;
        match random.below(if seed.is_multiple_of(2) { 60 } else { 600 }) {
            0 => y.copy_from(&x)?,
            1 => y.fill(1)?,
            2 => y.write(&vec![0; len])?,
            3 => drop(x.to_vec()?),
            4 => drop(x.to_vec_async()?),
            5 => stream.sync()?,
            6 => *to = stream.zeros(LEN)?,
            7 => *to = stream.upload(&[0; LEN])?,
            8 if at > 0 => streams[at] = Device::clone(&*gpu.stream()?),
            9 if random.one_in(4) => gpu.trim()?,
            10 if random.one_in(4) => {
                graph = Some(stream.record(|| launch(&kernel, &stream, &x, &mut y))?)
            }
            11 | 12 => graph.iter().try_for_each(crate::Graph::replay)?,
            13 => (1..4)
                .try_for_each(|at| gpu.stream().map(|new| streams[at] = Device::clone(&new)))?,
            _ => launch(&kernel, &stream, &x, &mut y)?,
        }
    }
    gpu.sync()
}

#[test]
fn no_two_streams_race() -> Result<()> {
    for seed in 0..8 {
        let (gpu, mock) = mock::device(Flaw::None);
        exercise(seed, &gpu)?;
        assert_eq!(mock.log().races, 0, "seed {seed}");
        assert!(mock.log().follows > 0);
        gpu.wait_for_builds();
    }
    Ok(())
}

#[test]
fn the_mock_sees_races_when_streams_do_not_wait() -> Result<()> {
    let (gpu, mock) = mock::device(Flaw::IgnoresFences);
    exercise(0, &gpu)?;
    assert!(mock.log().races > 0);
    Ok(())
}

#[test]
fn streams_wait_only_for_conflicts() -> Result<()> {
    let (gpu, mock) = mock::device(Flaw::None);
    let x = gpu.zeros::<u32>(8)?;
    let mut y = gpu.zeros::<u32>(8)?;
    let kernel = kernel(0);
    gpu.sync()?;
    let first = gpu.stream()?;
    let second = gpu.stream()?;
    for _ in 0..10 {
        launch(&kernel, &first, &x, &mut y.view_mut(..4)?)?;
        launch(&kernel, &second, &x, &mut y.view_mut(4..)?)?;
    }
    assert_eq!(mock.log().follows, 0);
    launch(&kernel, &second, &x, &mut y.view_mut(3..)?)?;
    assert_eq!(mock.log().follows, 1);
    Ok(())
}

/// Launches a kernel twice on buffers of its own, this many times.
fn repeat_pair(kernel: &Compiled, gpu: &Device, times: usize) -> Result<()> {
    let [x, mut y, mut z]: [Buffer<u32>; 3] = [gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?];
    for _ in 0..times {
        launch(kernel, gpu, &x, &mut y)?;
        launch(kernel, gpu, &x, &mut z)?;
    }
    gpu.sync()?;
    gpu.wait_for_builds();
    Ok(())
}

#[test]
fn members_run_singly_if_their_kernel_fails() -> Result<()> {
    for flaw in [Flaw::FusedDoesNotBuild, Flaw::FusedDoesNotLaunch] {
        let (gpu, mock) = mock::device(flaw);
        let kernel = kernel(0);
        (0..2).try_for_each(|_| repeat_pair(&kernel, &gpu, 20))?;
        assert_eq!(gpu.fusion_stats().launches, 0);
        assert_eq!(mock.log().dispatches, 80);
        assert_eq!(mock.log().failures, 1);
    }
    let (gpu, _) = mock::device(Flaw::FusedDoesNotBuild);
    let kernel = kernel(0);
    let [x, mut y, mut z]: [Buffer<u32>; 3] = [gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?];
    let both = || launch(&kernel, &gpu, &x, &mut y).and(launch(&kernel, &gpu, &x, &mut z));
    assert_eq!(gpu.record(both)?.commands(), 2);
    Ok(())
}

#[test]
fn a_full_cache_gives_up_only_an_idle_kernel() -> Result<()> {
    let (gpu, mock) = mock::device(Flaw::None);
    gpu.set_specialization(false)?;
    let kernels = Vec::from_iter((0..65).map(kernel));
    let fused = |at: usize| {
        let before = gpu.fusion_stats().launches;
        repeat_pair(&kernels[at], &gpu, 7).map(|()| gpu.fusion_stats().launches > before)
    };
    (0..64).try_for_each(|at| repeat_pair(&kernels[at], &gpu, 16))?;
    assert!((0..64).all(|at| fused(at) == Ok(true)));
    repeat_pair(&kernels[64], &gpu, 16)?;
    assert_eq!((fused(64)?, gpu.fusion_stats().kernels), (false, 64));
    repeat_pair(&kernels[64], &gpu, 4096)?;
    assert_eq!((fused(64)?, fused(1)?, fused(0)?), (true, true, false));
    assert_eq!(gpu.fusion_stats().kernels, 64);
    assert_eq!(mock.log().programs, 64 + 65);
    assert_eq!(mock.log().early_unloads, 0);
    Ok(())
}
