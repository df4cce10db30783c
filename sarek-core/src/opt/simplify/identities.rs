//! Algebraic identities, such as `x * 1 = x` and `x % 8 = x & 7` for an `x` that is not negative.
//!
//! Each holds for NaNs, infinities and signed zeros too, and none is relaxed for `fast_math`. A
//! rule replaces one operation with an operand or with one other operation.

use super::knowledge::Knowledge;
use crate::ir::{BinaryOp, CompareOp, Const, Input, Kernel, Op, Operand, Scalar, Space, UnaryOp};

/// Something simpler that an operation equals.
pub(super) enum Simpler {
    Operand(Operand),
    Op(Op),
}

fn just(operand: impl Into<Operand>) -> Option<Simpler> {
    Some(Simpler::Operand(operand.into()))
}

fn instead(op: Op) -> Option<Simpler> {
    Some(Simpler::Op(op))
}

/// One step towards the simplest form of an operation whose result has type `ty`.
pub(super) fn simpler(kernel: &Kernel, known: &Knowledge, ty: Scalar, op: Op) -> Option<Simpler> {
    if let Some(constant) = op.eval(ty, Operand::constant) {
        return just(constant);
    }
    match op {
        Op::Input(Input::ThreadId(axis)) if kernel.signature.block[axis as usize] == 1 => {
            just(0u32)
        }
        Op::Unary(op, a) => unary(known, op, a),
        Op::Binary(op, a, b) if ty.is_float() => float(ty, op, a, b),
        Op::Binary(op, a, b) => int(known, ty, op, a, b),
        Op::Compare(op, a, b) => compare(known.ty(a), op, a, b),
        Op::Select(test, a, b) => select(known, test, a, b),
        Op::Cast(a) | Op::Bitcast(a) if known.ty(a) == ty => just(a),
        Op::Cast(a) => cast(known, ty, a),
        Op::Bitcast(a) => match known.op(a)? {
            Op::Bitcast(source) => instead(Op::Bitcast(source)),
            _ => None,
        },
        Op::Load(at) => {
            let Space::Constant(_, table) = &kernel.memories[at.memory].space else {
                return None;
            };
            let index = usize::try_from(at.index.constant()?.bits()).ok()?;
            let entry = Const::new(at.ty, *table.get(index)?);
            just(if ty == at.ty { entry } else { entry.cast(ty) })
        }
        _ => None,
    }
}

fn unary(known: &Knowledge, op: UnaryOp, a: Operand) -> Option<Simpler> {
    match (op, known.op(a)?) {
        (UnaryOp::Neg | UnaryOp::Not, Op::Unary(inner, x)) if inner == op => just(x),
        (UnaryOp::Not, Op::Compare(test, x, y))
            if !known.ty(x).is_float() || matches!(test, CompareOp::Eq | CompareOp::Ne) =>
        {
            instead(Op::Compare(test.negated(), x, y))
        }
        _ => None,
    }
}

fn float(ty: Scalar, op: BinaryOp, a: Operand, b: Operand) -> Option<Simpler> {
    // Adding the positive zero is no identity: it turns the negative one positive.
    let neutral = Operand::from(match op {
        BinaryOp::Add => UnaryOp::Neg.eval(Const::zero(ty)),
        BinaryOp::Sub => Const::zero(ty),
        BinaryOp::Mul | BinaryOp::Div => Const::number(ty, 1),
        _ => return None,
    });
    match (a == neutral && op.commutes(), b == neutral) {
        (_, true) => just(a),
        (true, _) => just(b),
        _ => None,
    }
}

/// For integers and `bool`s.
fn int(known: &Knowledge, ty: Scalar, op: BinaryOp, a: Operand, b: Operand) -> Option<Simpler> {
    use BinaryOp::*;
    let (zero, ones) = (Const::zero(ty), Const::new(ty, u64::MAX));
    if let Some(simpler) = ty.is_int().then(|| by_range(known, ty, op, a, b)).flatten() {
        return Some(simpler);
    }
    let Operand::Const(c) = b else {
        return match op {
            And | Or | Min | Max if a == b => just(a),
            Sub | Xor if a == b => just(zero),
            Shl | Shr if a == zero.into() => just(zero),
            _ if op.commutes() && a.constant().is_some() => instead(Op::Binary(op, b, a)),
            _ => None,
        };
    };
    match op {
        Add | Sub | Or | Xor if c == zero => just(a),
        Mul | MulHigh | And if c == zero => just(zero),
        Mul | Div if c.int() == 1 => just(a),
        Rem if c.int() == 1 => just(zero),
        And if c == ones => just(a),
        Or if c == ones => just(ones),
        Xor if ty == Scalar::Bool => instead(Op::Unary(UnaryOp::Not, a)),
        Shl | Shr if c.bits() % u64::from(ty.bits()) == 0 => just(a),
        Shl | Shr => {
            let Op::Binary(inner, x, Operand::Const(first)) = known.op(a)? else {
                return None;
            };
            let bits = u64::from(ty.bits());
            let total = first.bits() % bits + c.bits() % bits;
            (inner == op && total < bits)
                .then(|| Simpler::Op(Op::Binary(op, x, (total as u32).into())))
        }
        Add | Mul | And | Or | Xor => match known.op(a)? {
            Op::Binary(inner, x, Operand::Const(first)) if inner == op => {
                instead(Op::Binary(op, x, op.eval(first, c)?.into()))
            }
            _ => None,
        },
        _ => None,
    }
}

/// What holds only for the values that the operands can have.
fn by_range(
    known: &Knowledge,
    ty: Scalar,
    op: BinaryOp,
    a: Operand,
    b: Operand,
) -> Option<Simpler> {
    use BinaryOp::*;
    if !matches!(op, Min | Max | Div | Rem) {
        return None;
    }
    let (x, y) = (known.range(a), known.range(b));
    let is_power_of_two = y.low == y.high && y.low > 0 && y.low.count_ones() == 1;
    match op {
        Min | Max if x.high <= y.low => just(if op == Min { a } else { b }),
        Min | Max if y.high <= x.low => just(if op == Min { b } else { a }),
        _ if x.low < 0 => None,
        Rem if x.high < y.low => just(a),
        Div if is_power_of_two => instead(Op::Binary(Shr, a, y.low.trailing_zeros().into())),
        Rem if is_power_of_two => instead(Op::Binary(And, a, Const::number(ty, y.low - 1).into())),
        _ => None,
    }
}

fn compare(ty: Scalar, op: CompareOp, a: Operand, b: Operand) -> Option<Simpler> {
    use CompareOp::*;
    if ty.is_float() {
        return None;
    }
    if a == b {
        return just(matches!(op, Eq | Le | Ge));
    }
    let (op, a, c) = match (a, b) {
        (_, Operand::Const(c)) => (op, a, c),
        (Operand::Const(c), _) => (op.swapped(), b, c),
        _ => return None,
    };
    match op {
        _ if ty == Scalar::Bool && c.is_true() == (op == Eq) => just(a),
        _ if ty == Scalar::Bool => instead(Op::Unary(UnaryOp::Not, a)),
        _ => None,
    }
}

fn select(known: &Knowledge, test: Operand, a: Operand, b: Operand) -> Option<Simpler> {
    match (test.constant(), known.op(test)) {
        _ if a == b => just(a),
        (Some(test), _) => just(if test.is_true() { a } else { b }),
        _ if b == false.into() => instead(Op::Binary(BinaryOp::And, test, a)),
        _ if a == true.into() => instead(Op::Binary(BinaryOp::Or, test, b)),
        (_, Some(Op::Unary(UnaryOp::Not, inner))) => instead(Op::Select(inner, b, a)),
        _ => None,
    }
}

/// Skips the middle of two casts between integers, if it keeps all that the second one reads.
fn cast(known: &Knowledge, to: Scalar, a: Operand) -> Option<Simpler> {
    let source = match known.op(a)? {
        Op::Cast(source) => source,
        // An index with a constant offset or factor, cut back to the index's own width.
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Mul), wide, Operand::Const(offset))
            if to.is_int() =>
        {
            let Op::Cast(index) = known.op(wide)? else {
                return None;
            };
            let is_wider = offset.ty().is_int() && offset.ty().size() > to.size();
            return (is_wider && known.ty(index) == to)
                .then(|| Simpler::Op(Op::Binary(op, index, offset.cast(to).into())));
        }
        _ => return None,
    };
    let (from, middle) = (known.ty(source), known.ty(a));
    if ![from, middle, to].into_iter().all(Scalar::is_int) {
        return None;
    }
    let keeps_value = Const::min(middle).int() <= Const::min(from).int()
        && Const::max(middle).int() >= Const::max(from).int();
    (keeps_value || to.size() <= middle.size()).then_some(Simpler::Op(Op::Cast(source)))
}
