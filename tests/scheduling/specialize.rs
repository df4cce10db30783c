//! Specialised variants give the results and the faults of their generic kernels: launched singly,
//! fused in the window, and in a graph.

use sarek::prelude::*;
use sarek::{Backend, Result};

use crate::kernels::words;
use crate::{child, fault, on_each_device, on_each_gpu};

/// Enough threads that a few launches are due for a variant.
const LEN: usize = 1 << 17;

#[kernel]
fn pool(width: usize, is_signed: bool, bias: i8, step: u32, x: &[u32], y: &mut [u32]) {
    let i = global_id().x;
    if i < y.len() {
        let mut sum = step + grid_dim().x as u32;
        for k in 0..width {
            sum += x[i / width * width + k];
        }
        y[i] = if is_signed { sum + bias as u32 } else { sum };
    }
}

fn pooled(width: usize, step: u32, x: &[u32], len: usize) -> Vec<u32> {
    let start = step + len.div_ceil(256) as u32 - 3;
    let sum = |i: usize| x[i / width * width..][..width].iter().sum::<u32>();
    (0..len).map(|i| start + sum(i)).collect()
}

#[kernel]
fn scale(by: u32, #[each] x: u32, #[each] y: &mut u32) {
    *y = x / by + global_id().x as u32;
}

#[kernel]
fn rotate(by: usize, #[shared] held: &mut [u32], x: &[u32], y: &mut [u32]) {
    held[thread_id().x] = x[global_id().x];
    barrier();
    y[global_id().x] = held[(thread_id().x + by) % held.len()];
}

/// Repeats `body` until a launch of it runs a variant.
fn until_specialized(gpu: &Device, mut body: impl FnMut() -> Result<()>) -> Result<()> {
    for _ in 0..5000 {
        let before = gpu.specialization_stats().launches;
        body()?;
        if gpu.specialization_stats().launches > before {
            return Ok(());
        }
        gpu.wait_for_builds();
    }
    panic!("no launch ran a variant");
}

/// Runs `test` on each device that specialises.
fn on_each_specializer(test: impl Fn(&Device) -> Result<()>) {
    on_each_gpu(|gpu| match gpu.quirks()?.loop_limit {
        Some(_) => Ok(()),
        None => gpu.set_specialization(true).and_then(|()| test(gpu)),
    });
}

#[test]
fn shapes_and_alignments_that_take_turns_keep_their_results_while_a_step_changes() {
    on_each_specializer(|gpu| {
        let input = words(1, LEN + 8);
        let x = gpu.upload(&input)?;
        let mut y = gpu.zeros(LEN)?;
        let mut step = 0;
        for (width, start, len) in [(3, 0, LEN), (4, 1, LEN - 300), (3, 0, LEN), (4, 0, LEN)] {
            let mut y = y.view_mut(..len)?;
            until_specialized(gpu, || {
                step += 1;
                let x = x.view(start..)?;
                pool::launch(gpu, Grid::threads(len), width, true, -3, step, &x, &mut y)
            })?;
            assert!(y.to_vec()? == pooled(width, step, &input[start..], len));
        }
        Ok(())
    });
}

#[kernel]
fn damp(steps: u32, #[each] x: &mut f32) {
    *x += native_rsqrt(steps as f32);
}

#[test]
fn an_approximation_of_an_argument_keeps_its_bits() {
    on_each_specializer(|gpu| {
        let before = gpu.specialization_stats().launches;
        let mut x = gpu.zeros(LEN)?;
        for _ in 0..200 {
            damp::launch(gpu, 7, &mut x)?;
            gpu.wait_for_builds();
        }
        assert_eq!(gpu.specialization_stats().launches, before);
        assert!((x.to_vec()?[0] - 200.0 / 7f32.sqrt()).abs() < 1e-3);
        Ok(())
    });
}

#[test]
fn a_variant_faults_as_its_kernel_does() {
    on_each_specializer(|gpu| {
        let x = gpu.zeros(LEN - 1)?;
        let mut y = gpu.zeros(LEN)?;
        let mut faults = Vec::new();
        until_specialized(gpu, || {
            pool::launch(gpu, Grid::threads(LEN), 2, false, 0, 0, &x, &mut y)?;
            faults.push(gpu.sync());
            Ok(())
        })?;
        assert!(faults.iter().all(|other| *other == faults[0]));
        let short = LEN - 1;
        let message = format!("index out of bounds: the len is {short} but the index is {short}");
        assert_eq!(fault(faults.remove(0)), ("pool".into(), message));
        Ok(())
    });
}

#[test]
fn each_kernels_and_shared_arrays_keep_their_results() {
    on_each_specializer(|gpu| {
        let input = words(2, LEN);
        let x = gpu.upload(&input)?;
        let mut y = gpu.zeros(LEN)?;
        for range in [0..LEN - 5, 1..LEN] {
            let x = x.view(range.clone())?;
            let mut y = y.view_mut(range.clone())?;
            until_specialized(gpu, || scale::launch(gpu, 7, &x, &mut y))?;
            let expected = input[range].iter().zip(0..).map(|(x, i)| x / 7 + i);
            assert!(y.to_vec()?.into_iter().eq(expected));
        }
        let grid = Grid::threads(LEN);
        until_specialized(gpu, || rotate::launch(gpu, grid, 5, 256, &x, &mut y))?;
        let expected = (0..LEN).map(|i| input[i / 256 * 256 + (i + 5) % 256]);
        assert!(y.to_vec()?.into_iter().eq(expected));
        Ok(())
    });
}

#[test]
fn fused_kernels_and_graphs_get_variants() {
    on_each_specializer(|gpu| {
        let len = 24_000;
        let input = words(3, len);
        let x = gpu.upload(&input)?;
        let [mut y, mut z] = [gpu.zeros(len)?, gpu.zeros(len)?];
        let divided = |x: &[u32], by| Vec::from_iter(x.iter().zip(0..).map(|(x, i)| x / by + i));

        // The members are fused before either is due for a variant of its own.
        until_specialized(gpu, || {
            scale::launch(gpu, 3, &x, &mut y)?;
            scale::launch(gpu, 5, &x, &mut z)
        })?;
        assert!(y.to_vec()? == divided(&input, 3) && z.to_vec()? == divided(&input, 5));

        let graph = gpu.record(|| {
            scale::launch(gpu, 9, &x, &mut y)?;
            scale::launch(gpu, 2, &y, &mut z)?;
            pool::launch(gpu, Grid::threads(len), 5, true, -3, 8, &z, &mut y)
        })?;
        assert_eq!(graph.commands(), 2);
        for _ in 0..400 {
            graph.replay()?;
            gpu.wait_for_builds();
        }
        y.fill(0)?;
        let before = gpu.specialization_stats().launches;
        graph.replay()?;
        assert_eq!(gpu.specialization_stats().launches - before, 2);
        assert!(y.to_vec()? == pooled(5, 8, &divided(&divided(&input, 9), 2), len));
        Ok(())
    });
}

#[test]
#[ignore = "another test runs it with each setting of the switches"]
fn repeat_a_launch() {
    on_each_device(|gpu| {
        let x = gpu.zeros(LEN)?;
        let mut y = gpu.zeros(LEN)?;
        for _ in 0..5 {
            pool::launch(gpu, Grid::threads(LEN), 2, true, -3, 0, &x, &mut y)?;
            gpu.wait_for_builds();
        }
        if gpu.backend() != Backend::Cpu {
            println!("{gpu} ran {} variants", gpu.specialization_stats().launches);
        }
        Ok(())
    });
}

#[test]
fn variables_turn_it_off_force_it_and_explain_it() {
    let run = |variables: &[_], launches: u32, is_explained: bool| {
        let output = child("specialize::repeat_a_launch", variables);
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{said}");
        on_each_specializer(|gpu| {
            let count = format!("{gpu} ran {launches} variants");
            assert!(said.contains(&count), "{said}");
            let start = format!("sarek: `pool`: specialised on {gpu} in ");
            let values = "for grid_dim().x = 512, 2 of 2 views aligned, x.len() = 131072, \
                          y.len() = 131072, width = 2, is_signed = 1, bias = -3, step = 0";
            let is_it = |line: &&str| line.starts_with(&start) && line.contains(values);
            let lines = said.lines().filter(is_it).count();
            assert_eq!(lines, usize::from(is_explained), "{said}");
            Ok(())
        });
    };
    run(&[("SAREK_EXPLAIN", "1")], 2, true);
    run(
        &[("SAREK_EXPLAIN", "1"), ("SAREK_SPECIALIZE", "0")],
        0,
        false,
    );
    run(&[("SAREK_SPECIALIZE_EAGERLY", "1")], 5, false);
}

#[kernel]
fn clear(n: usize, y: &mut [f32]) {
    let i = global_id().x;
    if i < n {
        y[i] = 0.0;
    }
}

#[test]
#[ignore = "another test runs it, and reads what it says"]
fn miss_a_precondition() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros(1000)?;
        for n in [1000, 1024, 1024] {
            clear::launch(gpu, Grid::threads(n), n, &mut y)?;
            assert_eq!(gpu.sync().is_ok(), n == 1000);
        }
        Ok(())
    });
}

#[test]
fn a_term_that_fails_is_explained_once_with_its_values() {
    let output = child("specialize::miss_a_precondition", &[("SAREK_EXPLAIN", "1")]);
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    let lines = Vec::from_iter(said.lines().filter(|line| line.contains("with its checks")));
    assert_eq!(lines.len(), 1, "{said}");
    for part in ["sarek: `clear`: ", "is false", "n = 1024", "y.len() = 1000"] {
        assert!(lines[0].contains(part), "{said}");
    }
}

#[test]
fn the_unchecked_variants_ptx_needs_no_device() {
    let kernel = clear::compiled();
    // A check reports its fault with an atomic.
    assert!(kernel.ptx().contains("atom."));
    let unchecked = kernel.proven_ptx().unwrap();
    assert!(unchecked.contains(".entry sarek_clear(") && !unchecked.contains("atom."));
}
