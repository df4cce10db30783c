//! What subgroups and blocks do together, on every device and at every width of the interpreter.

use std::fmt::Debug;

use half::f16;
use sarek::prelude::*;
use sarek::{Compiled, Element, Error, Result, Slice, layout};
use sarek_core::interp::{self, Arg, Launch};

use crate::harness::on_each_device;

const BLOCKS: usize = 2;

/// What a thread knows when the host works out its result.
struct Thread<'a> {
    /// The input of each thread of its block.
    block: &'a [u32],
    index: usize,
    width: usize,
}

impl Thread<'_> {
    fn lane(&self) -> usize {
        self.index % self.width
    }

    fn subgroup(&self) -> &[u32] {
        let mut subgroups = self.block.chunks(self.width);
        subgroups.nth(self.index / self.width).unwrap()
    }

    /// The input that a shuffle from this lane gives.
    fn input_of(&self, lane: Option<usize>) -> u32 {
        let other = lane.and_then(|lane| self.subgroup().get(lane));
        *other.unwrap_or(&self.block[self.index])
    }
}

/// Checks a kernel whose threads each take an input, and give the width with a result.
fn check<O: Element + Debug + PartialEq>(
    compiled: &Compiled,
    launch: impl Fn(&Device, Grid, &Slice<u32>, &mut Slice<(usize, O)>) -> Result<()>,
    expected: impl Fn(&Thread) -> O,
) {
    let kernel = sarek_core::verify::parse(compiled.ir()).unwrap();
    let threads = kernel.signature.block_size() as usize;
    let mut rng = fastrand::Rng::with_seed(threads as u64);
    let inputs: Vec<u32> = (0..BLOCKS * threads).map(|_| rng.u32(..)).collect();
    let compare = |found: Vec<(usize, O)>| {
        assert_eq!(found.len(), inputs.len());
        for (at, (width, found)) in found.into_iter().enumerate() {
            let (block, index) = (&inputs[at / threads * threads..][..threads], at % threads);
            let expected = expected(&Thread {
                block,
                index,
                width,
            });
            assert_eq!(
                found, expected,
                "thread {index} of {threads}, at width {width}"
            );
        }
    };
    on_each_device(|gpu| {
        let mut out = gpu.zeros(inputs.len())?;
        launch(gpu, Grid::blocks(BLOCKS), &gpu.upload(&inputs)?, &mut out)?;
        compare(out.to_vec()?);
        Ok(())
    });
    for width in [4, 8, 32, 64] {
        let (len, size) = (
            inputs.len() as u32,
            layout::size_of(&<(usize, O)>::ty()) as usize,
        );
        let bytes = inputs.iter().flat_map(|input| input.to_le_bytes());
        let args = [bytes.collect(), vec![0; inputs.len() * size]];
        let args = args.map(|bytes: Vec<u8>| Arg::buffer(len, bytes));
        let mut launch = Launch::new([BLOCKS as u32, 1, 1], args.into());
        (launch.subgroup_size, launch.step_limit) = (width, u64::MAX);
        interp::run(&kernel, &mut launch).unwrap();
        let found = launch.args[1]
            .bytes()
            .chunks(size)
            .map(<(usize, O)>::decode);
        compare(
            found
                .inspect(|it| assert_eq!(it.0, width as usize))
                .collect(),
        );
    }
}

/// Defines a test of one function from a thread's input to its result, in each shape of block.
macro_rules! together {
    ($(fn $name:ident($x:ident) -> $output:ty $body:block in $blocks:tt is $expected:expr;)*) => {$(
        #[test]
        fn $name() {
            #[device]
            fn function($x: u32) -> $output $body
            together!(@check function, $output, $blocks, $expected);
        }
    )*};
    (@check $function:ident, $output:ty, [$($block:expr),*], $expected:expr) => {$({
        #[kernel(block = $block)]
        fn kernel(x: &[u32], out: &mut [(usize, $output)]) {
            let (t, d) = (thread_id(), block_dim());
            let at = ((block_id().x * d.z + t.z) * d.y + t.y) * d.x + t.x;
            out[at] = (subgroup::size(), $function(x[at]));
        }
        check(kernel::compiled(), kernel::launch, $expected);
    })*};
}

/// Composes two maps `x -> a * x + b`, which is associative and not commutative.
#[device]
fn compose(first: (u32, u32), then: (u32, u32)) -> (u32, u32) {
    (then.0 * first.0, then.0 * first.1 + then.1)
}

#[device]
fn map_of(x: u32) -> (u32, u32) {
    (x | 1, x >> 3)
}

#[device]
type Folds = (
    (u32, i16, f32, bool, bool),
    [(u32, u32); 3],
    (u32, u32, f32),
);

/// Every vote, reduction and scan of one of the two modules.
macro_rules! folds {
    ($name:ident, $group:ident) => {
        #[device]
        fn $name(x: u32) -> Folds {
            let map = map_of(x);
            let plain = (
                $group::sum(x),
                $group::min(x as i16),
                $group::max(x as f32),
                $group::any(x % 61 == 0),
                $group::all(x % 53 != 0),
            );
            let composed = [
                $group::reduce(map, compose),
                $group::inclusive_scan(map, compose),
                $group::exclusive_scan(map, (1, 0), |a, b| compose(a, b)),
            ];
            let small = f32::from(x as u8);
            let sums = (
                $group::inclusive_sum(x),
                $group::exclusive_sum(x),
                $group::exclusive_sum(small),
            );
            (plain, composed, sums)
        }
    };
}

folds!(of_a_subgroup, subgroup);
folds!(of_a_block, block);

/// What the thread at `at` gets in a group with these inputs.
fn folds(all: &[u32], at: usize) -> Folds {
    let sum = |values: &[u32]| values.iter().fold(0, |sum, x| sum + x);
    let composed = |values: &[u32]| values.iter().copied().map(map_of).fold((1, 0), compose);
    let plain = (
        sum(all),
        all.iter().map(|x| *x as i16).min().unwrap(),
        *all.iter().max().unwrap() as f32,
        all.iter().any(|x| x % 61 == 0),
        all.iter().all(|x| x % 53 != 0),
    );
    let (through, before) = (&all[..=at], &all[..at]);
    let small = before.iter().map(|x| f32::from(*x as u8)).sum();
    (
        plain,
        [all, through, before].map(composed),
        (sum(through), sum(before), small),
    )
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Parcel {
    Empty,
    Narrow(bool, i8, f16),
    Wide { parts: [f64; 2], count: u64 },
}

#[device]
fn parcel(x: u32) -> Parcel {
    match x % 3 {
        0 => Parcel::Empty,
        1 => Parcel::Narrow(x & 8 == 0, x as i8, f16::from(x as u8)),
        _ => Parcel::Wide {
            parts: [f64::from(x), -0.5],
            count: u64::from(x) << 20,
        },
    }
}

macro_rules! every_number {
    ($($ty:ident)*) => {
        #[device]
        fn of_every_number(x: u32) -> [f64; 12] {
            [$(subgroup::sum((x % 199) as $ty) as f64 + block::max((x % 199) as $ty) as f64),*]
        }

        fn every_number(thread: &Thread) -> [f64; 12] {
            [$({
                let number = |x: &u32| (x % 199) as $ty;
                let sum = thread.subgroup().iter().map(number).fold($ty::ZERO, |a, b| a + b);
                sum as f64 + thread.block.iter().map(number).reduce($ty::max).unwrap() as f64
            }),*]
        }
    };
}

every_number!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

together! {
    fn ids_and_ballots(x) -> ([usize; 3], u64) {
        ([subgroup::lane(), subgroup::id(), subgroup::count()], subgroup::ballot(x & 4 == 0))
    } in [1, (5, 3, 7), (8, 16)] is |t: &Thread| {
        let bits = t.subgroup().iter().rev().fold(0, |bits, x| bits << 1 | u64::from(x & 4 == 0));
        ([t.lane(), t.index / t.width, t.block.len().div_ceil(t.width)], bits)
    };

    fn a_shuffle_from_no_lane_gives_the_threads_own_value(x) -> [u32; 7] {
        use subgroup::{shuffle_down, shuffle_up};
        let far = if x & 256 == 0 { x as usize % 70 } else { (1 << 32) + 1 };
        [
            subgroup::shuffle(x, far), subgroup::shuffle_xor(x, far), shuffle_up(x, far), shuffle_down(x, far),
            subgroup::shuffle_xor(x, 5), shuffle_up(x, 3), shuffle_down(x, 2),
        ]
    } in [(7, 11), 128] is |t: &Thread| {
        let (x, lane) = (t.block[t.index], t.lane());
        let far = if x & 256 == 0 { x as usize % 70 } else { (1 << 32) + 1 };
        [
            Some(far), Some(lane ^ far), lane.checked_sub(far), Some(lane + far),
            Some(lane ^ 5), lane.checked_sub(3), Some(lane + 2),
        ].map(|lane| t.input_of(lane))
    };

    fn any_plain_value_passes_between_threads(x) -> (Parcel, Parcel, Option<u32>) {
        (subgroup::shuffle_xor(parcel(x), 1), block::broadcast(parcel(x), 40 + block_dim().y), subgroup::shuffle(Some(x), 0))
    } in [(15, 3)] is |t: &Thread| {
        (parcel(t.input_of(Some(t.lane() ^ 1))), parcel(t.block[43]), Some(t.subgroup()[0]))
    };

    fn subgroups_reduce_and_scan(x) -> Folds {
        of_a_subgroup(x)
    } in [(5, 23), 96] is |t: &Thread| folds(t.subgroup(), t.lane());

    fn blocks_reduce_and_scan(x) -> Folds {
        of_a_block(x)
    } in [3, 32, (5, 13), 256, 520] is |t: &Thread| folds(t.block, t.index);

    fn every_number_type_reduces(x) -> [f64; 12] {
        of_every_number(x)
    } in [64] is every_number;

    fn all_lanes_agree_on_which_zero_is_greatest(x) -> bool {
        let greatest = subgroup::max(if x & 1 == 0 { 0.0f32 } else { -0.0 }).to_bits();
        greatest << 1 == 0 && greatest == subgroup::shuffle(greatest, 0)
    } in [64] is |_: &Thread| true;

    fn a_loop_may_reduce_and_end_on_a_vote(x) -> (u32, u32) {
        let (mut left, mut seen) = (x % 1000, 0);
        while block::any(left > 0) {
            seen = seen * 3 + block::sum(left) + block::exclusive_sum(left);
            seen ^= block::broadcast(left, 1) + block::reduce(left, |a, b| a ^ b);
            left /= 4;
        }
        if block::max(x) & 1 == 0 {
            barrier();
        }
        (left, seen)
    } in [100, 320] is |t: &Thread| {
        let (mut left, mut seen): (Vec<_>, _) = (t.block.iter().map(|x| x % 1000).collect(), 0);
        while left.iter().any(|x| *x > 0) {
            seen = seen * 3 + left.iter().sum::<u32>() + left[..t.index].iter().sum::<u32>();
            seen ^= left[1] + left.iter().fold(0, |a, b| a ^ b);
            left.iter_mut().for_each(|x| *x /= 4);
        }
        (0, seen)
    };

    fn subgroups_go_their_own_ways_between_barriers(x) -> (u32, u32) {
        let mut value = x % 100;
        for _ in 0..subgroup::id() % 3 {
            value = subgroup::sum(value);
        }
        while subgroup::any(value > 50) {
            value /= 2;
        }
        (value, block::sum(value))
    } in [150] is |t: &Thread| {
        let mut values: Vec<_> = t.block.iter().map(|x| x % 100).collect();
        for (id, subgroup) in values.chunks_mut(t.width).enumerate() {
            for _ in 0..id % 3 {
                let sum = subgroup.iter().sum();
                subgroup.fill(sum);
            }
            while subgroup.iter().any(|x| *x > 50) {
                subgroup.iter_mut().for_each(|x| *x /= 2);
            }
        }
        (values[t.index], values.iter().sum())
    };
}

#[test]
fn a_fault_ends_a_loop_that_votes() {
    #[kernel(block = 100)]
    fn spin(source: usize, y: &mut [u32]) {
        let mut at = thread_id().x;
        while block::any(at > 0) {
            at += 1 + y[at] as usize + block::broadcast(0, source);
        }
    }
    on_each_device(|gpu| {
        for (source, expected) in [
            (
                99,
                "index out of bounds: the len is 120 but the index is 120",
            ),
            (
                100,
                "a block of 100 threads has no thread 100 to broadcast from",
            ),
        ] {
            spin::launch(gpu, Grid::blocks(1), source, &mut gpu.zeros(120)?)?;
            match gpu.sync() {
                Err(Error::Fault { message, .. }) => assert_eq!(message, expected),
                other => panic!("{other:?}"),
            }
        }
        Ok(())
    });
}

#[test]
fn the_last_block_sees_what_the_others_wrote_before_their_fences() {
    #[kernel(block = 64)]
    fn total(x: &[u32], parts: &mut [u32], done: &[Atomic<u32>]) {
        let (t, blocks) = (thread_id().x, grid_dim().x);
        let (part, mut is_last) = (block::sum(x[global_id().x]), false);
        if t == 0 {
            parts[block_id().x] = part;
            device_fence();
            is_last = done[0].fetch_add(1) as usize == blocks - 1;
            device_fence();
        }
        barrier();
        if block::broadcast(is_last, 0) {
            let sum = block::sum((t..blocks).step_by(64).map(|at| parts[at]).sum::<u32>());
            block_fence();
            done[1].store(sum);
        }
    }
    let x: Vec<u32> = (0..64 * 300).collect();
    on_each_device(|gpu| {
        let (mut parts, mut done) = (gpu.zeros(300)?, gpu.zeros(2)?);
        total::launch(
            gpu,
            Grid::threads(x.len()),
            &gpu.upload(&x)?,
            &mut parts,
            &mut done,
        )?;
        assert_eq!(done.to_vec()?, [300, x.iter().sum()]);
        Ok(())
    });
}

#[test]
fn under_cuda_a_sum_is_straight_line_shuffles() {
    #[kernel(block = 96)]
    fn in_a_subgroup(y: &mut [f32]) {
        let sum = subgroup::sum(thread_id().x as f32);
        y[0] = sum;
    }
    #[kernel(block = 256)]
    fn in_a_block(y: &mut [f32]) {
        let sum = block::sum(thread_id().x as f32);
        y[0] = sum;
    }
    let count = |ptx: &str| ["shfl.", "bar.sync", "div."].map(|it| ptx.matches(it).count());
    assert_eq!(count(in_a_subgroup::compiled().ptx()), [5, 0, 0]);
    assert_eq!(count(in_a_block::compiled().ptx()), [5, 1, 0]);
}

mod imported {
    use sarek::block::max as greatest;
    use sarek::prelude::*;
    use subgroup::*;

    mod block {
        #[sarek::device]
        pub fn sum(x: u32) -> u32 {
            x + 1
        }
    }
    use block::sum as next;

    use super::{Thread, check};

    together! {
        fn by_any_path_and_hidden_by_a_module_of_the_users(x) -> [u32; 4] {
            [greatest(x), sarek::subgroup::min(x), shuffle(x, 0), block::sum(next(x))]
        } in [8] is |t: &Thread| {
            let (block, subgroup) = (t.block.iter(), t.subgroup());
            [*block.max().unwrap(), *subgroup.iter().min().unwrap(), subgroup[0], t.block[t.index] + 2]
        };
    }
}
