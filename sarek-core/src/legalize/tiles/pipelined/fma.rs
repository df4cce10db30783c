//! Multiplies exact `f32`s, with one fused multiply-add for each term in order of `k`.
//!
//! A thread reads four `k` of each of its rows and columns at a time, and adds their outer products. The right
//! factor comes in wide accesses. The left one comes an entry at a time: a wide access would put every other `k`
//! in the register bank of the sums, and such a multiply-add takes two cycles.

use super::super::{counted, entry};
use super::consumer::{Left, Part, Staged};
use super::{define, vector};
use crate::collections::CollectVec;
use crate::ir::math::Math;
use crate::ir::{Builder, LoopHints, Op, Operand, Scalar, StmtKind, Subnormals};

/// The `k` in an iteration. With this many, the swizzle of a line for each `k` is the same in all iterations.
const ITERATION: u32 = 8;

/// The `k` that are read together.
const GROUP: u32 = 4;

/// The pairs of columns that are read together.
const PAIRS: u32 = 8;

fn read(b: &mut Builder, address: Operand, count: usize) -> Vec<Operand> {
    let text = match count {
        1 => "ld.shared.f32 #0, [#1];".into(),
        _ => format!("ld.shared.v{count}.f32 {}, [#{count}];", vector(0..count)),
    };
    define(b, text, &vec![Scalar::F32; count], &[address])
}

/// For each `k` of a group, its entries in `count` neighbouring rows or columns. The first is `outer` rows or
/// columns and `depth` on from `from`.
fn read_group(
    b: &mut Builder,
    staged: Staged,
    from: Operand,
    [outer, depth]: [u32; 2],
    count: u32,
) -> Vec<Vec<Operand>> {
    let panels = staged.panels;
    let mut read_at = |outer: u32, depth: u32, count: u32| {
        let distance = panels.locate(b, outer, depth);
        let address = panels.advance(b, from, distance);
        read(b, address, count as usize)
    };
    if !panels.is_k_major || count == 1 {
        return (depth..depth + GROUP)
            .map(|depth| read_at(outer, depth, count))
            .collect_vec();
    }
    let lines = (outer..outer + count)
        .map(|outer| read_at(outer, depth, GROUP))
        .collect_vec();
    (0..GROUP as usize)
        .map(|k| lines.iter().map(|line| line[k]).collect_vec())
        .collect_vec()
}

pub(super) fn multiply(b: &mut Builder, part: &Part) {
    let (Left::Staged(left), right) = (part.left, part.right) else {
        unreachable!("only 16-bit factors stay in registers");
    };
    let (layout, sum) = (part.layout, part.product.sum);
    let [rows, columns] = layout.held();
    if !part.accumulates {
        for position in 0..rows * columns {
            let at = entry(b, sum, layout, 0u32, position);
            b.push(StmtKind::Store(at, 0f32.into()));
        }
    }
    let start = |b: &mut Builder, staged: Staged, outer: Operand, done: Operand| {
        let depth = b.add(done, staged.first);
        let [outer, depth] = [(outer, 0u32.into()), (0u32.into(), depth)]
            .map(|(outer, depth): (Operand, Operand)| staged.panels.locate(b, outer, depth));
        let address = staged.panels.advance(b, staged.start, outer);
        staged.panels.advance(b, address, depth)
    };
    counted(
        b,
        part.depth / ITERATION,
        LoopHints::ROLLED,
        &mut |b, nth| {
            let done = b.mul(nth, ITERATION);
            let column = layout.origin(b, 1);
            let right_start = start(b, right, column, done);
            let left_starts = (0..rows).map(|nth_row| {
                // Rows that are lines are a constant apart.
                let (dynamic, constant) = if left.panels.is_k_major {
                    (0, nth_row)
                } else {
                    (nth_row, 0)
                };
                let row = layout.position(b, 0, dynamic.into());
                let distance = layout
                    .offset(b, 0, constant.into())
                    .constant()
                    .expect("it folds")
                    .bits();
                (start(b, left, row, done), distance as u32)
            });
            let left_starts = left_starts.collect_vec();
            for depth in (0..ITERATION).step_by(GROUP as usize) {
                let lefts = left_starts
                    .iter()
                    .map(|&(from, outer)| read_group(b, left, from, [outer, depth], 1));
                let lefts = lefts.collect_vec();
                for first in (0..columns / 2).step_by(PAIRS as usize) {
                    let pairs = first..(first + PAIRS).min(columns / 2);
                    let pairs =
                        pairs.map(|pair| read_group(b, right, right_start, [8 * pair, depth], 2));
                    let pairs = pairs.collect_vec();
                    for k in 0..GROUP as usize {
                        for (row, left) in (0u32..).zip(&lefts) {
                            for (column, &right) in
                                (2 * first..).zip(pairs.iter().flat_map(|pair| &pair[k]))
                            {
                                let at = entry(b, sum, layout, row, column);
                                let before = b.load(at);
                                let after = b.op(
                                    Scalar::F32,
                                    Op::Fma(left[k][0], right, before, Subnormals::Kept),
                                );
                                b.push(StmtKind::Store(at, after));
                            }
                        }
                    }
                }
            }
        },
    );
}
