//! Narrowing: does in 32 bits the 64-bit arithmetic whose result fits there, or of which only the
//! low word is demanded. That is so of an index into a small memory, since every access is in
//! bounds.
//!
//! A backward pass from the uses that demand all 64 bits marks the values that must stay wide. Each
//! value is computed in one width only.

use crate::analysis::{Integers, Interval, is_small};
use crate::ids::{Id, IdMap};
use crate::ir::{
    BinaryOp, Builder, Kernel, Local, Op, Operand, Scalar, StmtKind, UnaryOp, Value, Variable,
    contains, walk,
};
use crate::transform::rewrite;

fn is_wide(ty: Scalar) -> bool {
    matches!(ty, Scalar::U64 | Scalar::I64)
}

fn fits(range: Interval) -> bool {
    range.is_within(Interval::all(Scalar::U32))
}

pub(super) fn run(mut kernel: Kernel, analyse: fn(&Kernel) -> Integers) -> Kernel {
    let widths = Widths::of(&kernel, &analyse(&kernel));
    let mut words: IdMap<Local, Option<Local>> = kernel.locals.side_table(None);
    for (local, word) in kernel.locals.ids().zip(words.values_mut()) {
        if is_wide(kernel.locals[local].ty) && !widths.whole_locals[local] {
            let ty = Scalar::U32;
            let name = kernel.locals[local].name.clone();
            *word = Some(kernel.locals.push(Variable { ty, name }));
        }
    }
    // A narrowed value is replaced by its word, extended, and this finds the word again.
    let mut lows = Lows(Vec::new());
    rewrite::statements(kernel, |b, stmt| {
        stmt.for_each_address_mut(&mut |at| {
            if is_small(&b.kernel, at.memory, at.ty.size()) {
                at.index = lows.of(b, at.index);
            }
        });
        match stmt {
            StmtKind::Set(local, value) => {
                if let Some(word) = words[*local] {
                    (*local, *value) = (word, lows.of(b, *value));
                }
                None
            }
            StmtKind::Let(value, op) if widths.reads_words(*value) => {
                let ty = b.kernel.values[*value].ty;
                op.for_each_operand_mut(|a| {
                    *a = if is_wide(b.ty(*a)) {
                        lows.of(b, *a)
                    } else {
                        *a
                    }
                });
                let word = match *op {
                    _ if !is_wide(ty) => return None,
                    Op::Get(local) => {
                        b.get(words[local].expect("a narrowed read has a narrowed local"))
                    }
                    Op::Cast(a) => b.cast(a, Scalar::U32),
                    op => b.op(Scalar::U32, op),
                };
                Some(lows.extend(b, word, ty))
            }
            _ => None,
        }
    })
}

/// Takes the upper half of a product of two words by one instruction, as hashes and random number
/// generators do with `(a as u64 * b as u64) >> 32`.
pub(super) fn high_words(kernel: Kernel) -> Kernel {
    let upper_part = |stmt: &StmtKind| match *stmt {
        StmtKind::Let(_, Op::Binary(BinaryOp::Shr, Operand::Value(a), Operand::Const(count))) => {
            let count = (count.bits() as u32 % 64).checked_sub(32)?;
            Some((a, count))
        }
        _ => None,
    };
    if !contains(&kernel.body, |stmt| upper_part(stmt).is_some()) {
        return kernel;
    }
    let integers = Integers::of(&kernel);
    rewrite::statements(kernel, |b, stmt| {
        let (product, count) = upper_part(stmt).filter(|part| b.ty(part.0) == Scalar::U64)?;
        let Op::Binary(BinaryOp::Mul, x, y) = integers.op(product.into())? else {
            return None;
        };
        if !integers.operand_ranges(product)?.into_iter().all(fits) {
            return None;
        }
        let (x, y) = (b.cast(x, Scalar::U32), b.cast(y, Scalar::U32));
        let high = b.binary(BinaryOp::MulHigh, x, y);
        let high = b.binary(BinaryOp::Shr, high, count);
        Some(b.cast(high, Scalar::U64))
    })
}

struct Lows(Vec<Option<Operand>>);

impl Lows {
    fn of(&self, b: &mut Builder, wide: Operand) -> Operand {
        let known = wide.value().and_then(|value| *self.0.get(value.index())?);
        known.unwrap_or_else(|| b.cast(wide, Scalar::U32))
    }

    fn extend(&mut self, b: &mut Builder, word: Operand, ty: Scalar) -> Operand {
        let wide = b.cast(word, ty);
        if let Operand::Value(value) = wide {
            self.0.resize(value.index(), None);
            self.0.push(Some(word));
        }
        wide
    }
}

/// Which values and locals keep their 64 bits.
struct Widths {
    /// The operations that need no more than the low words of their operands, unless `whole`.
    by_words: IdMap<Value, bool>,
    /// The values whose high word matters and may not be zero.
    whole: IdMap<Value, bool>,
    whole_locals: IdMap<Local, bool>,
}

impl Widths {
    fn reads_words(&self, value: Value) -> bool {
        self.by_words[value] && !self.whole[value]
    }

    fn of(kernel: &Kernel, integers: &Integers) -> Self {
        let mut widths = Self {
            by_words: kernel.values.side_table(false),
            whole: kernel.values.side_table(false),
            whole_locals: kernel.locals.side_table(false),
        };
        let mut sets: IdMap<Local, Vec<Operand>> = kernel.locals.map(|_| Vec::new());
        let mut needed = Vec::new();
        walk(&kernel.body, &mut |stmt| match stmt.kind {
            StmtKind::Set(local, value) => sets[local].push(value),
            StmtKind::Let(value, op) if by_words(kernel, integers, value, op) => {
                widths.by_words[value] = true
            }
            ref other => {
                // An access's first operands are its indices.
                let mut indices = other.address().into_iter().chain(other.source());
                other.for_each_operand(|a| {
                    if !indices
                        .next()
                        .is_some_and(|at| is_small(kernel, at.memory, at.ty.size()))
                    {
                        needed.push(a);
                    }
                });
            }
        });
        while let Some(operand) = needed.pop() {
            let Some(value) = operand
                .value()
                .filter(|value| is_wide(kernel.values[*value].ty))
            else {
                continue;
            };
            if !widths.by_words[value] || widths.whole[value] || fits(integers.range(operand)) {
                continue;
            }
            widths.whole[value] = true;
            match integers.op(operand).expect("it is defined") {
                Op::Get(local) if !widths.whole_locals[local] => {
                    widths.whole_locals[local] = true;
                    needed.extend(&sets[local]);
                }
                op => op.for_each_operand(|a| needed.push(a)),
            }
        }
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let(value, Op::Get(local)) = stmt.kind {
                widths.whole[value] |= widths.whole_locals[local];
            }
        });
        widths
    }
}

/// Whether an operation on or to 64-bit integers has a form on their low words that gives its
/// result, or the low word of that.
fn by_words(kernel: &Kernel, integers: &Integers, value: Value, op: Op) -> bool {
    use BinaryOp::*;
    let ty = kernel.values[value].ty;
    let is_word = |operand| fits(integers.range_at(value, operand));
    let is_count = |operand| integers.range_at(value, operand).high < 32;
    // A negative `i32 as usize` is above such a length in its low word too.
    let is_signed_index = |index, len| {
        kernel.ty(index) == Scalar::U64
            && matches!(integers.op(index), Some(Op::Cast(a)) if kernel.ty(a) == Scalar::I32)
            && integers.range_at(value, len).high <= i32::MAX.into()
    };
    match op {
        Op::Cast(a) if is_wide(ty) => kernel.ty(a).is_int(),
        Op::Cast(a) => is_wide(kernel.ty(a)) && (ty.is_int() || is_word(a)),
        Op::Compare(_, a, b) if is_wide(kernel.ty(a)) => {
            (is_word(a) && is_word(b)) || is_signed_index(a, b) || is_signed_index(b, a)
        }
        _ if !is_wide(ty) => false,
        Op::Get(_) | Op::Select(..) | Op::Unary(UnaryOp::Neg | UnaryOp::Not, _) => true,
        Op::Binary(Add | Sub | Mul | And | Or | Xor, ..) => true,
        Op::Binary(Shl, _, count) => is_count(count),
        Op::Binary(Shr, a, count) => is_count(count) && is_word(a),
        Op::Binary(Div | Rem | Min | Max, a, b) => is_word(a) && is_word(b),
        _ => false,
    }
}
