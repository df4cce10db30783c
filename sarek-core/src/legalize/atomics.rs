//! Adds to an atomic `f32` so that it rounds as Rust does. Where the instruction is missing, or
//! could flush a subnormal, a compare-exchange loop stands in.

use crate::analysis::usage;
use crate::ir::math::Math;
use crate::ir::{
    Address, AtomicOp, Builder, Kernel, LoopHints, Op, Operand, Scalar, Space, StmtKind, contains,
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
            FloatAdd::Absent => return Some(exchange_loop(b, at, addend)),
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
                let result = exchange_loop(b, at, addend);
                keep(b, result);
            },
        );
        Some(b.get(old))
    })
}

fn exchange_loop(b: &mut Builder, at: Address, addend: Operand) -> Operand {
    let held = b.local(Scalar::U32, Some("held"));
    let first = b.op(Scalar::U32, Op::AtomicLoad(at));
    b.set(held, first);
    // An exchange fails only when another thread's succeeds.
    b.repeat(LoopHints::FINITE, |b, done| {
        let expected = b.get(held);
        let old = b.bitcast(expected, Scalar::F32);
        let sum = b.add(old, addend);
        let sum = b.bitcast(sum, Scalar::U32);
        let unchanged = b.equal(sum, expected);
        b.break_if(unchanged, done);
        let seen = b.op(Scalar::U32, Op::CompareExchange(at, expected, sum));
        let stored = b.equal(seen, expected);
        b.break_if(stored, done);
        b.set(held, seen);
    });
    let old = b.get(held);
    b.bitcast(old, Scalar::F32)
}
