//! Iterators over ranges, arrays and slices.

use sarek::prelude::*;

use crate::harness::{on_each_device, pairs, singles};

/// Folds items into a number that depends on each of them and on their order.
#[device]
fn digest(items: impl Iterator<Item = i32>) -> i32 {
    items.fold(17, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
}

#[device]
mod counters {
    pub struct Collatz(pub u32);

    impl Iterator for Collatz {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            (self.0 > 1).then(|| {
                self.0 = if self.0 % 2 == 0 {
                    self.0 / 2
                } else {
                    3 * self.0 + 1
                };
                self.0
            })
        }
    }
}

agree! {
    for pairs([-3, 0, 4], [-3, 1, 11]) => fn ranges(a: i32, b: i32) -> [i32; 11] {
        [
            digest(a..b),
            digest(a..=b),
            digest((a..b).rev()),
            digest((a..=b).rev()),
            digest((a..b).step_by(3)),
            digest((a..=b).step_by(4)),
            digest((a..b).step_by(3).rev()),
            digest((a..b).rev().step_by(2)),
            digest((a..).skip(2).take(3)),
            digest((a..b).skip(1).take(5).rev()),
            (a..b).len() as i32 + (a..=b).contains(&1) as i32,
        ]
    }

    for pairs([0u8, 250], [1usize, 3, 300]) => fn ranges_to_the_maximum(a: u8, b: usize) -> (usize, Option<u8>, Option<i8>, usize) {
        ((a..=255).step_by(b).count(), (a..255).step_by(b).last(), (i8::MIN..=i8::MAX).nth(a as usize + b), (0..=a).rev().skip(b).count())
    }

    for singles(0..7usize) => fn a_loop_that_ends_at_the_shorter_length(a: usize) -> [i32; 3] {
        let (weights, all) = ([2, -3, a as i32, 7], [3, -1, 4, 1, -5, 9]);
        let mut sums = [0; 4];
        for (sum, item) in sums.iter_mut().zip(&all[a..]) {
            *sum += item;
        }
        [
            digest(weights.iter().zip(&all[..a]).map(|(x, y)| x * y)),
            digest(weights.iter().take(a).copied()),
            digest(sums.into_iter()),
        ]
    }

    for singles(0..7usize) => fn adapters(a: usize) -> [i32; 12] {
        let all = [3, -1, 4, 1, -5, 9];
        let part = &all[..a];
        [
            digest(part.iter().copied()),
            digest(part.iter().enumerate().rev().map(|(at, &item)| at as i32 * item)),
            digest(part.iter().zip(all.iter().skip(2)).map(|(x, y)| x * y)),
            digest(part.iter().zip(1..4).rev().map(|(x, y)| x + y)),
            digest(part.iter().filter(|item| **item > 0).cloned()),
            digest(part.iter().filter_map(|item| item.checked_rem(item - 1)).rev()),
            digest(part.iter().copied().chain(all).skip_while(|item| *item != 4).take_while(|item| *item < 9)),
            digest((0..a).flat_map(|n| &all[..n]).copied()),
            digest(part.chunks(4).map(|chunk| chunk.iter().sum())),
            digest(part.windows(2).map(|pair| pair[1] - pair[0])),
            digest(part.iter().scan(0, |sum, item| { *sum += item; Some(*sum) })),
            digest([Some(1), None, part.first().copied()].into_iter().flatten()),
        ]
    }

    for singles(0..7usize) => fn consumers(a: usize) -> ([Option<i32>; 6], [bool; 2], Option<usize>, i32, f32) {
        let part = &[3i32, -9, 4, 9, -9, 2][..a];
        let items = || part.iter().copied();
        (
            [items().min(), part.iter().max().copied(), items().max_by_key(|item| item.abs()), items().min_by_key(|item| item.abs() / 4), items().find(|item| *item > 3), items().reduce(|x, y| x - y)],
            [items().any(|item| item == 9), items().all(|item| item != 4)],
            items().position(|item| item < 0),
            items().product(),
            items().map(|item| item as f32 * 0.1).sum::<f32>(),
        )
    }

    for singles([0u32, 5]) => fn through_mutable_references(a: u32) -> ([u32; 5], [[u32; 2]; 2]) {
        let mut t: [u32; 5] = std::array::from_fn(|i| i as u32 * a);
        for (at, item) in t.iter_mut().enumerate().skip(1) {
            *item += at as u32;
        }
        t.chunks_exact_mut(2).for_each(|pair| pair.swap(0, 1));
        let mut grid = [[a; 2]; 2];
        for row in &mut grid {
            for (cell, value) in row.iter_mut().zip(t) {
                *cell ^= value;
            }
        }
        (t, grid)
    }

    for singles([1u32, 6, 27]) => fn a_users_own_iterator(a: u32) -> (usize, Option<u32>, u32) {
        let mut steps = counters::Collatz(a);
        let head = steps.by_ref().take(3).sum();
        (steps.count(), counters::Collatz(a).max(), head)
    }

    for singles([0usize, 1]) => fn a_step_of_zero_faults(a: usize) -> usize {
        (0..5).step_by(a).count()
    }
}

#[test]
fn a_chain_is_one_loop_without_checks() {
    #[kernel]
    fn dot(x: &[f32], y: &[f32], #[each] out: &mut f32) {
        *out = x.iter().zip(y).map(|(x, y)| x * y).sum();
    }
    let ir = dot::compiled().ir();
    assert_eq!(
        (ir.matches("loop").count(), ir.matches("check").count()),
        (1, 0),
        "{ir}"
    );
    on_each_device(|gpu| {
        let (x, y, mut out) = (
            gpu.upload(&[1.0f32, 2.0, 3.0])?,
            gpu.upload(&[4.0f32, 5.0])?,
            gpu.zeros(1)?,
        );
        dot::launch(gpu, &x, &y, &mut out)?;
        assert_eq!(out.to_vec()?, [14.0]);
        Ok(())
    });
}
