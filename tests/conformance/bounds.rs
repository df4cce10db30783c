//! Checks that the compiler removes, and those that it must keep. Each idiom runs on the shortest
//! buffer that the host accepts, and on one that is an element shorter.

use sarek::prelude::*;
use sarek::{Backend, Compiled, Error, Result, Slice};

use crate::harness::{on_each_device, on_host};

/// Threads that do work. It is not a multiple of the block's size.
const N: usize = 12;

/// What the compiler makes of an idiom's checks.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// A launch settles them all.
    Launch,
    /// Each thread settles them before its loop.
    Loop,
    /// One stays where it is.
    Kept,
}

type Launcher = fn(&Device, &Slice<u32>, &mut Slice<u32>) -> Result<()>;

fn data(len: usize) -> Vec<u32> {
    (0..len as u32).map(|at| at * 7 % 11).collect()
}

fn optimises(gpu: &Device) -> bool {
    gpu.backend() != Backend::Checked
}

fn check(
    fate: Fate,
    compiled: &Compiled,
    idiom: fn(usize, usize, &[u32]) -> u32,
    launch: Launcher,
) {
    let ir = compiled.proven_ir().expect("there is a proven form");
    assert_eq!(ir.contains(" check "), fate != Fate::Launch, "{ir}");
    assert_eq!(ir.contains("unroll 1"), fate == Fate::Loop, "{ir}");

    let on_len = |len: usize| (0..N).map(move |i| on_host(|| idiom(i, N, &data(len))));
    let lens: Vec<_> = (0..1000).collect();
    let least = lens.partition_point(|len| on_len(*len).any(|outcome| outcome.is_err()));
    let expected: Vec<_> = (0..N).map(|i| idiom(i, N, &data(least))).collect();
    let panics: Vec<_> = on_len(least - 1)
        .filter_map(|outcome| outcome.err())
        .collect();
    on_each_device(|gpu| {
        let (input, mut out) = (gpu.upload(&data(least))?, gpu.zeros(N)?);
        launch(gpu, &input, &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        assert_eq!(compiled.last_launch_was_proven(), optimises(gpu));

        launch(gpu, &input.view(..least - 1)?, &mut out)?;
        match gpu.sync() {
            Err(Error::Fault { message, .. }) => assert!(panics.contains(&message), "{message}"),
            other => panic!("{other:?} in place of a fault"),
        }
        assert!(fate != Fate::Launch || !compiled.last_launch_was_proven());
        Ok(())
    });
}

macro_rules! idioms {
    ($($fate:ident $name:ident($i:ident, $n:ident, $a:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            #[device]
            #[allow(unused_variables)]
            fn idiom($i: usize, $n: usize, $a: &[u32]) -> u32 $body
            #[kernel(block = 8)]
            fn run(n: usize, a: &[u32], out: &mut [u32]) {
                let i = global_id().x;
                if i < n {
                    out[i] = idiom(i, n, a);
                }
            }
            check(Fate::$fate, run::compiled(), idiom, |gpu, a, out| {
                run::launch(gpu, Grid::threads(N), N, a, out)
            });
        }
    )*};
}

idioms! {
    Launch row_and_column(i, n, a) {
        let mut sum = 0;
        for k in 0..n {
            sum += a[i * n + k] * a[k * n + i];
        }
        sum
    }
    Launch row_as_a_slice(i, n, a) {
        let row = &a[i * n..(i + 1) * n];
        (0..n).map(|k| row[k] << k).sum()
    }
    Launch neighbours_inside_a_border(i, n, a) {
        if i == 0 || i == n - 1 { 0 } else { a[i - 1] + a[i + 1] }
    }
    Launch clamped_neighbours(i, n, a) {
        a[i.saturating_sub(1)] + 3 * a[(i + 1).min(n - 1)]
    }
    Launch signed_window(i, n, a) {
        let mut sum = 0;
        for d in -2i32..=2 {
            let at = i as i32 + d;
            if at >= 0 && at < n as i32 {
                sum = sum * 3 + a[at as usize];
            }
        }
        sum
    }
    Launch wrapping_test(i, n, a) {
        let at = i.wrapping_sub(3);
        if at < n { a[at] } else { 99 }
    }
    Launch tiles_with_a_step(i, n, a) {
        let mut sum = 0;
        for tile in (0..n).step_by(4) {
            sum = sum * 3 + a[tile + i % 4];
        }
        sum
    }
    Launch tiles_of_a_size_given_at_run_time(i, n, a) {
        let (mut sum, side) = (0, n / 4);
        for tile in (0..n).step_by(side) {
            for k in 0..side {
                sum = sum * 3 + a[tile + k];
            }
        }
        sum
    }
    Launch strides_from_each_thread(i, n, a) {
        let (mut sum, mut at) = (0, i);
        while at < 5 * n {
            sum = sum * 3 + a[at];
            at += n;
        }
        sum
    }
    Launch backwards_over_a_triangle(i, n, a) {
        let mut sum = 0;
        for k in (0..i).rev() {
            sum = sum * 3 + a[i - k];
        }
        sum
    }
    Launch inclusive_range(i, n, a) {
        let mut sum = 0;
        for k in 1..=n {
            sum = sum * 3 + a[k - 1 + i];
        }
        sum
    }
    Launch quotient_and_remainder(i, n, a) {
        let width = n / 3;
        a[i % width * 3 + i / width]
    }
    Launch counted_by_enumerate(i, n, a) {
        let mut sum = 0;
        for (count, k) in (i..n).enumerate() {
            sum = sum * 3 + a[2 * count] + a[k];
        }
        sum
    }
    Launch neighbours_of_a_flat_index(i, n, a) {
        let width = n / 3;
        let right = if i % width + 1 < width { a[i + 1] } else { 0 };
        right + if i / width > 0 { a[i - width] } else { 0 }
    }
    Launch binary_search(i, n, a) {
        let (mut low, mut high) = (0, n);
        while low < high {
            let middle = low + (high - low) / 2;
            if a[middle] as usize + middle < 3 * i { low = middle + 1 } else { high = middle }
        }
        low as u32
    }
    Launch walk_down(i, n, a) {
        let mut j = i + 1;
        while j > 0 && a[j - 1] > 2 {
            j -= 1;
        }
        j as u32
    }
    Launch conditional_count(i, n, a) {
        let (mut count, mut sum) = (0, 0);
        for k in 0..n {
            sum = sum * 3 + a[count];
            if k >= i {
                count += 1;
            }
        }
        sum
    }
    Launch partner_by_xor(i, n, a) {
        a[i ^ (n / 4)]
    }
    Loop bounds_from_memory(i, n, a) {
        let mut sum = 0;
        for k in a[i] as usize..a[i + 1] as usize + 20 {
            sum = sum * 3 + a[k];
        }
        sum
    }
    Kept indices_from_memory(i, n, a) {
        let mut sum = 0;
        for k in 0..n {
            sum = sum * 3 + a[a[k] as usize + i];
        }
        sum
    }
}

#[test]
fn a_size_past_32_bits_takes_the_general_form() {
    #[kernel(block = 4)]
    fn divide(n: usize, by: usize, out: &mut [usize]) {
        let i = global_id().x;
        out[i] = (n + i) / by;
    }
    on_each_device(|gpu| {
        let mut out = gpu.zeros(4)?;
        for (n, is_small) in [
            ((1 << 31) - 1, true),
            (1 << 31, false),
            (1 << 40, false),
            (7, true),
        ] {
            divide::launch(gpu, Grid::blocks(1), n, 3, &mut out)?;
            assert_eq!(out.to_vec()?, [0, 1, 2, 3].map(|i| (n + i) / 3));
            assert_eq!(
                divide::compiled().last_launch_was_proven(),
                is_small && optimises(gpu)
            );
        }
        Ok(())
    });
}

#[test]
fn a_launch_on_the_checked_device_is_never_proven() {
    #[kernel(block = 4)]
    fn count(out: &mut [usize]) {
        out[global_id().x] = global_id().x;
    }
    on_each_device(|gpu| {
        for gpu in [gpu, &Device::named("checked")?] {
            let mut out = gpu.zeros(4)?;
            count::launch(gpu, Grid::blocks(1), &mut out)?;
            assert_eq!(out.to_vec()?, [0, 1, 2, 3]);
            assert_eq!(count::compiled().last_launch_was_proven(), optimises(gpu));
        }
        Ok(())
    });
}

#[test]
fn an_explanation_has_the_terms_and_the_checks_that_remain() {
    #[kernel]
    fn gather(n: usize, ids: &[u32], table: &[f32], out: &mut [f32]) {
        for i in 0..n * n {
            out[i] = table[ids[i] as usize];
        }
    }
    let line = line!() - 3;
    let text = gather::compiled().explain();
    assert!(text.contains("  n * n <= ids.len()\n"), "{text}");
    let reason = format!("it depends on a value from memory, loaded from `ids` at line {line}\n");
    assert!(text.contains(&format!("{}:{line}: ", file!())), "{text}");
    assert!(text.ends_with(&reason), "{text}");
}

#[test]
fn a_kernel_with_nothing_to_prove_has_one_form() {
    #[kernel]
    fn sum(n: usize, a: &[u32], #[each] out: &mut u32) {
        if n <= a.len() {
            *out = (0..n).map(|k| a[k]).sum();
        }
    }
    assert!(!sum::compiled().ir().contains(" check "));
    assert_eq!(sum::compiled().proven_ir(), None);
}

#[test]
fn loops_over_ranges_end_at_their_types_end() {
    #[device]
    fn walk(low: u8, high: u8, step: usize) -> u32 {
        let mut hash = 0u32;
        for k in low..=high {
            hash = hash * 31 + k as u32;
        }
        for k in (low..high).step_by(step) {
            hash = hash * 31 + k as u32;
        }
        for k in (low as i8..high as i8).step_by(step) {
            hash = hash * 31 + k as u32;
        }
        hash
    }
    #[kernel]
    fn run(#[each] case: (u8, u8, usize), #[each] out: &mut u32) {
        *out = walk(case.0, case.1, case.2);
    }
    let (ends, mut cases) = ([0, 1, 127, 128, 250, 255], Vec::new());
    for step in [1, 3, 127, 128, 254, 255, 256, usize::MAX] {
        cases.extend(
            ends.into_iter()
                .flat_map(|low| ends.map(|high| (low, high, step))),
        );
    }
    let expected: Vec<_> = cases
        .iter()
        .map(|case| walk(case.0, case.1, case.2))
        .collect();
    on_each_device(|gpu| {
        let mut out = gpu.zeros(cases.len())?;
        run::launch(gpu, &gpu.upload(&cases)?, &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_loop_over_one_share_of_some_rounds_needs_no_check() {
    #[kernel(block = 256)]
    fn in_shares(steps: u32, b: &[u32], y: &mut [u32]) {
        let (t, n) = (thread_id().x, grid_dim().x * 256);
        for step in 0..steps {
            let ahead = (step + 3).min(steps - 1) as usize;
            for part in 0..2 {
                for i in 0..4 {
                    let share = part * 4 + i;
                    for round in share * 32 / 8 / 8..(share + 1) * 32 / 8 / 8 {
                        let row = ahead * 32 + round * 8 + t / 32;
                        y[global_id().x] += b[row * n + block_id().x * 256 + t % 32 * 8..][..8][7];
                    }
                }
            }
        }
    }
    let explanation = in_shares::compiled().explain();
    assert!(
        explanation.ends_with("No check remains.\n"),
        "{explanation}"
    );
    on_each_device(|gpu| {
        let (b, mut y) = (gpu.upload(&[1u32; 2 * 32 * 256])?, gpu.zeros(256)?);
        in_shares::launch(gpu, Grid::blocks(1), 2, &b, &mut y)?;
        assert_eq!(
            in_shares::compiled().last_launch_was_proven(),
            optimises(gpu)
        );
        assert_eq!(y.to_vec()?, [8; 256]);
        Ok(())
    });
}

/// On a GPU these launches run partly checked variants.
#[test]
fn a_large_launch_that_fails_a_term_faults_only_where_rust_would() {
    #[kernel]
    fn patch(n: usize, x: &[u32], rare: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        if i < n {
            y[i] = if x[i] == 0 { rare[i] } else { x[i] };
        }
    }
    const LEN: usize = 1 << 13;
    on_each_device(|gpu| {
        let mut x = vec![7; LEN];
        (x[2], x[5]) = (0, 0);
        let (input, rare) = (gpu.upload(&x)?, gpu.upload(&[9; 6])?);
        let mut y = gpu.zeros(LEN)?;
        patch::launch(gpu, Grid::threads(LEN), LEN, &input, &rare, &mut y)?;
        assert!(!patch::compiled().last_launch_was_proven());
        (x[2], x[5]) = (9, 9);
        assert_eq!(y.to_vec()?, x);

        let last = LEN - 1;
        for (lens, short) in [
            ([LEN, 5, LEN], 5),
            ([last, 6, LEN], last),
            ([LEN, 6, last], last),
        ] {
            let (input, rare) = (input.view(..lens[0])?, rare.view(..lens[1])?);
            let mut y = gpu.zeros(lens[2])?;
            patch::launch(gpu, Grid::threads(LEN), LEN, &input, &rare, &mut y)?;
            let Err(Error::Fault { message, .. }) = gpu.sync() else {
                panic!("the kernel faults for {lens:?}");
            };
            assert_eq!(
                message,
                format!("index out of bounds: the len is {short} but the index is {short}")
            );
        }
        Ok(())
    });
}
