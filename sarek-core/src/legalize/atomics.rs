//! Replaces atomic operations with compare-exchange loops: a sum of floats whose instruction is
//! missing or could flush a subnormal, and any operation on a `u16` where atomics have 32 bits.

use crate::analysis::usage;
use crate::ir::math::Math;
use crate::ir::{
    Address, AtomicOp, Builder, Half, Kernel, LoopHints, Op, Operand, Scalar, Side, Space,
    StmtKind, contains,
};
use crate::target::FloatAdd;
use crate::transform::rewrite;

/// The bits of 2^-100. A subnormal is less than half the gap between floats this large, and no sum
/// with one of them is subnormal, so flushing changes nothing.
const LARGE: u32 = (127 - 100) << 23;

/// Uses each memory's adder where it is right, and a compare-exchange loop elsewhere.
pub(crate) fn float_add(kernel: Kernel, buffers: FloatAdd, shared: FloatAdd) -> Kernel {
    let is_addition =
        |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Atomic(AtomicOp::FloatAdd, ..)));
    if !contains(&kernel.body, is_addition) {
        return kernel;
    }
    let uses = usage::use_counts(&kernel);
    rewrite::statements(kernel, |b, stmt| {
        let StmtKind::Let(value, op @ Op::Atomic(AtomicOp::FloatAdd, at, addend)) = *stmt else {
            return None;
        };
        let adder = match b.kernel.memories[at.memory].space {
            Space::Shared(..) => shared,
            _ => buffers,
        };
        match adder {
            FloatAdd::Exact => return None,
            FloatAdd::Absent => return Some(add_in_loop(b, at, addend)),
            FloatAdd::Flushing => {}
        }
        let bits = b.bitcast(addend, Scalar::U32);
        let magnitude = b.and(bits, u32::MAX >> 1);
        let large = b.ge(magnitude, LARGE);
        let old = b.local(Scalar::F32, Some("old"));
        // An emitter has a cheaper instruction for a result that nothing reads.
        let keep = |b: &mut Builder, result| {
            if uses[value] > 0 {
                b.set(old, result);
            }
        };
        b.branch(
            large,
            |b| {
                let result = b.op(Scalar::F32, op);
                keep(b, result);
            },
            |b| {
                let result = add_in_loop(b, at, addend);
                keep(b, result);
            },
        );
        Some(b.get(old))
    })
}

fn add_in_loop(b: &mut Builder, at: Address, addend: Operand) -> Operand {
    let old = exchange_loop(b, at, &|b, bits| {
        let old = b.bitcast(bits, Scalar::F32);
        let sum = b.add(old, addend);
        b.bitcast(sum, Scalar::U32)
    });
    b.bitcast(old, Scalar::F32)
}

/// Leaves only the sums of 16-bit floats that are in a buffer's `u16`s and of these formats.
pub(crate) fn half_add(kernel: Kernel, native: &[Half]) -> Kernel {
    rewrite::ops(kernel, |b, _, op| {
        let Op::Atomic(op, at, addend) = op else {
            return None;
        };
        let half = op
            .half()
            .filter(|it| at.ty != Scalar::U16 || !native.contains(it))?;
        Some(exchange_loop(b, at, &|b, old| {
            half_sum(b, half, old, addend)
        }))
    })
}

/// The bits of a sum, as the type of `x`.
fn half_sum(b: &mut Builder, half: Half, x: Operand, y: Operand) -> Operand {
    let mut number = |bits| {
        let word = b.cast(bits, Scalar::U32);
        b.op(Scalar::F32, Op::Unpack(half, Side::Low, word))
    };
    let (first, second) = (number(x), number(y));
    let sum = b.add(first, second);
    let sum = b.op(Scalar::U32, Op::Pack(half, sum, 0f32.into()));
    b.cast(sum, b.ty(x))
}

/// Does each atomic operation on a `u16` through the word that holds it, and keeps that word's other
/// half. Indices must count from the start of a binding, whose ends are aligned.
pub(crate) fn halves_in_words(kernel: Kernel) -> Kernel {
    rewrite::replace(kernel, |b, stmt| {
        let Some(&at) = stmt.address().filter(|at| at.ty == Scalar::U16) else {
            return false;
        };
        let old = match *stmt {
            StmtKind::AtomicStore(_, new) => update_in_word(b, at, Some(&|_, _| new)),
            StmtKind::Let(_, Op::AtomicLoad(_)) => update_in_word(b, at, None),
            StmtKind::Let(_, Op::CompareExchange(_, expected, new)) => {
                let exchange = |b: &mut Builder, old| {
                    let matches = b.equal(old, expected);
                    b.select(matches, new, old)
                };
                update_in_word(b, at, Some(&exchange))
            }
            StmtKind::Let(_, Op::Atomic(op, _, addend)) => {
                let half = op.half().expect("no other update takes a `u16`");
                update_in_word(b, at, Some(&|b, old| half_sum(b, half, old, addend)))
            }
            _ => return false,
        };
        if let StmtKind::Let(value, _) = *stmt {
            b.push(StmtKind::Let(value, Op::Cast(old)));
        }
        true
    })
}

/// Builds the new contents of an atomic from the old.
type Update<'a> = &'a dyn Fn(&mut Builder, Operand) -> Operand;

/// Applies `update`, if any, to the `u16` at `at`, and gives what it held.
fn update_in_word(b: &mut Builder, at: Address, update: Option<Update>) -> Operand {
    let side = b.and(at.index, 1u32);
    let shift = b.shl(side, 4u32);
    let word = Address {
        ty: Scalar::U32,
        index: b.shr(at.index, 1u32),
        ..at
    };
    let own = |b: &mut Builder, word| {
        let low = b.shr(word, shift);
        b.cast(low, Scalar::U16)
    };
    let held = match update {
        None => b.op(Scalar::U32, Op::AtomicLoad(word)),
        Some(update) => exchange_loop(b, word, &|b, held| {
            let old = own(b, held);
            let new = update(b, old);
            let change = b.xor(old, new);
            let change = b.cast(change, Scalar::U32);
            let change = b.shl(change, shift);
            b.xor(held, change)
        }),
    };
    own(b, held)
}

/// Applies `update` to the integer at `at`, and gives what it held.
fn exchange_loop(b: &mut Builder, at: Address, update: Update) -> Operand {
    let held = b.local(at.ty, Some("held"));
    let first = b.op(at.ty, Op::AtomicLoad(at));
    b.set(held, first);
    // An exchange fails only when another thread's succeeds.
    b.repeat(LoopHints::FINITE, |b, done| {
        let expected = b.get(held);
        let new = update(b, expected);
        let unchanged = b.equal(new, expected);
        b.break_if(unchanged, done);
        let seen = b.op(at.ty, Op::CompareExchange(at, expected, new));
        let stored = b.equal(seen, expected);
        b.break_if(stored, done);
        b.set(held, seen);
    });
    b.get(held)
}
