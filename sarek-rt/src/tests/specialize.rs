//! When a kernel is specialised and for what, on the mock.

use std::sync::{Arc, Barrier};

use sarek_core::{text, verify};

use super::mock::{self, Flaw, Mock};
use crate::api::{Args, Buffer, Device};
use crate::base::{Grid, Result};
use crate::kernel::Compiled;

/// Enough blocks that a third launch is due for a variant.
const LARGE: usize = 1 << 16;

/// A mock device, and a kernel that stores `n`, `step` and the length of its buffer.
struct Bench {
    gpu: Device,
    mock: Mock,
    kernel: Compiled,
    buffer: Buffer<u32>,
}

impl Bench {
    fn new(flaw: Flaw) -> Self {
        Self::with_attribute(flaw, "")
    }

    fn with_attribute(flaw: Flaw, attribute: &str) -> Self {
        let ir = format!(
            r#"kernel "k" block 32 1 1 {attribute}
            param "n" value u32  param "step" value u32  param "y" slice write u32
            memory "y" buffer p2 0  spans "k.rs" 1
            body {{ %0 u32 = arg p0 0  %1 u32 = arg p1 0  %2 u32 = len p2
                store m0 u32[0u32] %0  store m0 u32[8u32] %1  store m0 u32[16u32] %2 }}"#
        );
        let (gpu, mock) = mock::device(flaw);
        Self {
            // SAFETY: the mock runs nothing.
            kernel: unsafe { Compiled::from_ir(verify::parse(&ir).unwrap()).unwrap() },
            buffer: gpu.zeros(8192).unwrap(),
            gpu,
            mock,
        }
    }

    fn queue(&mut self, blocks: usize, [n, step, len]: [u32; 3]) -> Result<()> {
        let mut y = self.buffer.view_mut(..len as usize)?;
        let mut args = Args::new();
        args.set_value(0, &n).set_value(1, &step);
        (self.kernel).launch(
            &self.gpu,
            Grid::blocks(blocks),
            args.set_slice_mut(2, &mut y),
        )
    }

    /// Launches with `[n, step, len]`, waits for any build, and gives those that the code had as constants.
    fn launch(&mut self, values: [u32; 3]) -> [Option<u32>; 3] {
        self.queue(LARGE, values).unwrap();
        self.gpu.wait_for_builds();
        let constants = self.constants();
        let is_right =
            |(constant, value): (&Option<u32>, u32)| constant.is_none_or(|it| it == value);
        assert!(constants.iter().zip(values).all(is_right));
        constants
    }

    fn constants(&self) -> [Option<u32>; 3] {
        let plan = self.mock.log().last_built.clone();
        let ir = plan
            .map(|plan| text::print(&plan.kernel))
            .unwrap_or_default();
        [0, 8, 16].map(|index| {
            let (_, stored) = ir.split_once(&format!("u32[{index}u32] "))?;
            stored.split_once("u32")?.0.parse().ok()
        })
    }

    fn built(&self) -> u64 {
        self.gpu.specialization_stats().built
    }
}

#[test]
fn a_repeated_launch_gets_a_variant_that_no_other_launch_runs() {
    let mut bench = Bench::new(Flaw::None);
    for _ in 0..3 {
        assert_eq!(bench.launch([5, 6, 70]), [None; 3]);
    }
    assert_eq!(bench.launch([5, 6, 70]), [5, 6, 70].map(Some));
    for other in [[4, 6, 70], [5, 7, 70], [5, 6, 69]] {
        assert_eq!(bench.launch(other), [None; 3]);
    }
    bench.queue(LARGE + 1, [5, 6, 70]).unwrap();
    assert_eq!(bench.constants(), [None; 3]);
    let stats = bench.gpu.specialization_stats();
    assert_eq!((stats.launches, stats.built, stats.building), (1, 1, 0));

    bench.gpu.set_specialization(false).unwrap();
    assert_eq!(bench.launch([5, 6, 70]), [None; 3]);
}

#[test]
fn no_launch_waits_for_a_build() -> Result<()> {
    let mut bench = Bench::new(Flaw::None);
    bench.launch([1, 2, 30]);
    let gate = Arc::new(Barrier::new(2));
    bench.mock.log().gate = Some(Arc::clone(&gate));
    (0..2).try_for_each(|_| bench.queue(LARGE, [1, 2, 30]))?;
    gate.wait();
    (0..9).try_for_each(|_| bench.queue(LARGE, [1, 2, 30]))?;
    bench.gpu.sync()?;
    let building = bench.gpu.specialization_stats().building;
    gate.wait();
    assert_eq!(building, 1);
    Ok(())
}

#[test]
fn shapes_that_take_turns_each_get_a_variant_without_the_step() {
    let mut bench = Bench::new(Flaw::None);
    let shape = |step: u32| [step % 12, step, 100 + step % 12];
    (0..60).for_each(|step| _ = bench.launch(shape(step)));
    for step in 60..5000 {
        let [n, _, len] = shape(step);
        let constants = bench.launch(shape(step));
        assert_eq!(constants, [Some(n), None, Some(len)], "step {step}");
    }
    assert_eq!(bench.built(), 12);
}

#[test]
fn changing_sizes_cost_one_build_until_they_settle() {
    let mut bench = Bench::new(Flaw::None);
    for len in 100..3000 {
        bench
            .queue(LARGE + len as usize / 500, [7, 0, len])
            .unwrap();
        bench.gpu.wait_for_builds();
    }
    assert!(bench.built() <= 6, "{}", bench.built());
    assert_eq!(bench.constants(), [Some(7), Some(0), None]);
    (0..4096).for_each(|_| _ = bench.launch([7, 0, 50]));
    assert_eq!(bench.constants(), [7, 0, 50].map(Some));
}

#[test]
fn smaller_launches_must_repeat_more_and_tiny_ones_are_left_alone() -> Result<()> {
    let mut bench = Bench::new(Flaw::None);
    for (blocks, launches, built) in [(1, 5000, 0), (512, 63, 0), (512, 1, 1)] {
        (0..launches).try_for_each(|_| bench.queue(blocks, [1, 2, 30]))?;
        bench.gpu.wait_for_builds();
        assert_eq!(bench.built(), built);
    }
    Ok(())
}

#[test]
fn variants_are_bounded_and_unloaded_after_their_last_launch() {
    let mut bench = Bench::new(Flaw::None);
    // Each value lasts long enough to look stable.
    for launch in 0..8000 {
        bench.launch([launch / 8, 0, 50]);
    }
    assert!((33..80).contains(&bench.built()), "{}", bench.built());
    let log = bench.mock.log();
    assert_eq!((log.programs, log.early_unloads), (1 + 32, 0));
}

#[test]
fn the_generic_code_stays_if_a_variant_fails_spills_or_could_round_differently() {
    let benches = [
        (Bench::new(Flaw::VariantDoesNotBuild), 1),
        (Bench::new(Flaw::VariantSpills), 0),
        (Bench::with_attribute(Flaw::None, "fast_math"), 0),
    ];
    for (mut bench, failures) in benches {
        for _ in 0..20 {
            assert_eq!(bench.launch([1, 2, 30]), [None; 3]);
        }
        let log = bench.mock.log();
        assert_eq!((log.programs, log.failures), (1, failures));
    }
}

#[test]
fn a_variant_takes_turns_with_the_generic_code_and_stays_unless_it_is_slower() {
    for (flaw, stays) in [
        (Flaw::VariantIsSlower, false),
        (Flaw::VariantIsNoSlower, true),
    ] {
        let mut bench = Bench::new(flaw);
        let mut runs_variant = || bench.launch([1, 2, 30])[0].is_some();
        assert_eq!([(); 3].map(|()| runs_variant()), [false; 3]);
        for _ in 0..2 {
            assert_eq!([(); 4].map(|()| runs_variant()), [true, true, false, false]);
        }
        assert!((0..20).all(|_| runs_variant() == stays));
        assert_eq!(bench.built(), 1);
    }
}

#[test]
fn a_graph_takes_variants_and_keeps_them_loaded() -> Result<()> {
    let mut bench = Bench::new(Flaw::None);
    let gpu = bench.gpu.clone();
    let graph = gpu.record(|| bench.queue(LARGE, [1, 2, 30]))?;
    for _ in 0..4 {
        graph.replay()?;
        gpu.wait_for_builds();
    }
    assert_eq!(bench.constants(), [1, 2, 30].map(Some));
    for launch in 0..8000 {
        bench.launch([launch / 8, 0, 50]);
    }
    graph.replay()?;
    assert_eq!(bench.constants(), [1, 2, 30].map(Some));
    assert_eq!(bench.mock.log().programs, 1 + 32 + 1);
    drop(graph);
    let log = bench.mock.log();
    assert_eq!((log.programs, log.early_unloads), (1 + 32, 0));
    Ok(())
}
