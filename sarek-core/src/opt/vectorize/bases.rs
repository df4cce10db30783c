//! Splits an index into a base and a constant: `4 * (i + 1) + 2` has the base `4 * i` and the
//! offset 6.
//!
//! Bases are hash-consed, and two indices share one only if they differ by a constant in their
//! type's wrapping arithmetic.

use super::alignment::{Alignment, Zeros};
use crate::collections::SortedMap;
use crate::ids::IdMap;
use crate::ir::{BinaryOp, Const, Kernel, Op, Operand, Scalar, StmtKind, Value, walk};
use crate::layout::Layout;

/// How many operations deep an index is taken apart.
const MAX_DEPTH: u32 = 12;

crate::ids! {
    /// An expression without a constant term.
    pub(super) struct Base;
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BaseExpr {
    Opaque(Value),
    Sum(Base, Base),
    Scaled(Base, u64),
    /// A 64-bit base in 32 bits.
    Narrowed(Base),
    /// A 32-bit base plus a constant, extended from this type to 64 bits.
    Widened(Base, u64, Scalar),
}

/// A 32- or 64-bit integer as a sum.
#[derive(Clone, Copy)]
pub(super) struct Split {
    /// `None` for a constant.
    pub base: Option<Base>,
    /// The constant's bits, extended by its top one.
    pub offset: i64,
}

pub(super) struct Bases {
    alignment: Alignment,
    /// The type and operation of each 32- or 64-bit integer.
    ops: IdMap<Value, Option<(Scalar, Op)>>,
    found: IdMap<Value, Option<Split>>,
    bases: SortedMap<BaseExpr, Base>,
    zeros: IdMap<Base, Zeros>,
}

fn form(ty: Scalar, base: Option<Base>, offset: i64) -> Split {
    let offset = match ty {
        Scalar::U32 | Scalar::I32 => (offset as i32).into(),
        _ => offset,
    };
    Split { base, offset }
}

impl Bases {
    pub fn of(kernel: &Kernel, layout: &Layout) -> Self {
        let mut ops = kernel.values.side_table(None);
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let(value, op) = stmt.kind
                && let ty @ (Scalar::U32 | Scalar::I32 | Scalar::U64 | Scalar::I64) =
                    kernel.values[value].ty
            {
                ops[value] = Some((ty, op));
            }
        });
        Self {
            alignment: Alignment::of(kernel, layout),
            found: ops.side_table(None),
            ops,
            bases: SortedMap::new(),
            zeros: IdMap::default(),
        }
    }

    pub fn zeros(&self, base: Option<Base>) -> Zeros {
        base.map_or(Zeros::ALL, |base| self.zeros[base])
    }

    /// The form of an index that the kernel had from the start.
    pub fn index(&mut self, index: Operand) -> Split {
        self.form(index, MAX_DEPTH)
    }

    fn base(&mut self, shape: BaseExpr, zeros: Zeros) -> Option<Base> {
        Some(
            *self
                .bases
                .get_or_insert_with(shape, || self.zeros.push(zeros)),
        )
    }

    fn form(&mut self, operand: Operand, depth: u32) -> Split {
        let value = match operand {
            Operand::Value(value) => value,
            Operand::Const(constant) => return form(constant.ty(), None, constant.bits() as i64),
        };
        if let Some(found) = self.found[value] {
            return found;
        }
        let parts = self.ops[value].zip(depth.checked_sub(1));
        let found = parts.and_then(|((ty, op), depth)| self.split(ty, op, depth));
        let found = found.unwrap_or_else(|| Split {
            base: self.base(BaseExpr::Opaque(value), self.alignment.zeros(operand)),
            offset: 0,
        });
        *self.found[value].insert(found)
    }

    fn split(&mut self, ty: Scalar, op: Op, depth: u32) -> Option<Split> {
        Some(match op {
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                let sign = if op == BinaryOp::Add { 1 } else { -1 };
                let a = self.form(a, depth);
                let b = self.scaled(ty, b, sign, depth);
                let base = match (a.base, b.base) {
                    (Some(x), Some(y)) => {
                        let zeros = self.zeros[x].least(self.zeros[y]);
                        self.base(BaseExpr::Sum(x.min(y), x.max(y)), zeros)
                    }
                    (x, y) => x.or(y),
                };
                form(ty, base, a.offset.wrapping_add(b.offset))
            }
            Op::Binary(BinaryOp::Mul, a, Operand::Const(by))
            | Op::Binary(BinaryOp::Mul, Operand::Const(by), a) => {
                self.scaled(ty, a, by.bits() as i64, depth)
            }
            Op::Binary(BinaryOp::Shl, a, Operand::Const(count)) => {
                let by = BinaryOp::Shl.eval(Const::new(ty, 1), count)?;
                self.scaled(ty, a, by.bits() as i64, depth)
            }
            Op::Cast(a) => {
                let from = self.ops[a.value()?]?.0;
                let a = self.form(a, depth);
                if from.size() == ty.size() {
                    return Some(a);
                }
                let (base, zeros) = (a.base?, self.zeros(a.base));
                if ty.size() < from.size() {
                    return Some(form(
                        ty,
                        self.base(BaseExpr::Narrowed(base), zeros),
                        a.offset,
                    ));
                }
                // Adding to the bits that are zero in the base cannot wrap.
                let low = a.offset & ((1 << zeros.known) - 1);
                let rest = (a.offset - low) as u64;
                let zeros = zeros.least(Zeros::exactly(rest.trailing_zeros()));
                form(
                    ty,
                    self.base(BaseExpr::Widened(base, rest, from), zeros),
                    low,
                )
            }
            _ => return None,
        })
    }

    fn scaled(&mut self, ty: Scalar, a: Operand, by: i64, depth: u32) -> Split {
        let a = self.form(a, depth);
        let base = match a.base {
            Some(base) if by != 1 => {
                let zeros = self.zeros[base].total(Zeros::exactly(by.trailing_zeros()));
                self.base(BaseExpr::Scaled(base, by as u64), zeros)
            }
            same => same,
        };
        form(ty, base, a.offset.wrapping_mul(by))
    }
}
