//! Lowers `u128` and `i128`, which the IR lacks, to pairs of `u64`s with the lower half first.
//!
//! ```text
//! a + b    =>    low = a.low + b.low;   high = a.high + b.high + (low < a.low)
//! a * b    =>    low = a.low * b.low;   high = mul_high(a.low, b.low) + a.low * b.high + a.high * b.low
//! ```
//!
//! Multi-word arithmetic is made of thousands of these operators, so they are emitted directly, and
//! a half that is known to be zero emits nothing. Division, the casts of floats and the bit counts
//! are functions in `library/wide.rs`.

use sarek_core::ir::{BinaryOp, CompareOp, Const, Operand, OverflowOp, Scalar, UnaryOp};

use super::notes::{Author, overflow_of};
use super::value::{Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::syntax::Prim;
use crate::typeck::Ty;

#[derive(Clone, Copy)]
pub(super) struct Wide {
    low: Operand,
    high: Operand,
}

impl Wide {
    pub(super) fn constant(value: i128) -> Self {
        Self {
            low: (value as u64).into(),
            high: ((value >> 64) as u64).into(),
        }
    }
}

impl From<Wide> for Value {
    fn from(Wide { low, high }: Wide) -> Self {
        Self::fields([low.into(), high.into()])
    }
}

fn is_signed(ty: &Ty) -> bool {
    ty.prim() == Some(Prim::I128)
}

impl IrGen<'_> {
    fn halves(&mut self, value: &Value) -> Flow<Wide> {
        Ok(Wide {
            low: self.scalar(&value.field(0))?,
            high: self.scalar(&value.field(1))?,
        })
    }

    /// Calls `wide_{name}` in the library.
    pub(super) fn call_wide(
        &mut self,
        name: &str,
        generics: Vec<Ty>,
        args: Vec<Value>,
    ) -> Flow<Value> {
        let function = self.tcx.library_item(&format!("wide_{name}"));
        self.call(function, generics, args, None)
    }

    /// A right operand as one scalar. A wide operand is a shift count, and stays out of range if it was.
    pub(super) fn narrow_operand(&mut self, value: &Value) -> Flow<Operand> {
        if !matches!(value.kind(), ValueKind::Fields(_)) {
            return self.scalar(value);
        }
        let Wide { low, high } = self.halves(value)?;
        let is_huge = self.b.compare(CompareOp::Ne, high, 0u64);
        let top = self.b.select(is_huge, 1u64 << 63, 0u64);
        Ok(self.b.binary(BinaryOp::Or, low, top))
    }

    pub(super) fn wide_unary(
        &mut self,
        author: Author,
        op: UnaryOp,
        ty: &Ty,
        value: &Value,
    ) -> Flow<Value> {
        let a = self.halves(value)?;
        if op == UnaryOp::Not {
            let [low, high] = [a.low, a.high].map(|half| self.b.unary(op, half));
            return Ok(Wide { low, high }.into());
        }
        self.note_wide_overflow(author, OverflowOp::Neg, ty, [value, value])?;
        Ok(self.wide_sub(Wide::constant(0), a).into())
    }

    pub(super) fn wide_binary(
        &mut self,
        author: Author,
        op: BinaryOp,
        ty: &Ty,
        operands: &[Value],
    ) -> Flow<Value> {
        if let Some(op) = overflow_of(op) {
            self.note_wide_overflow(author, op, ty, [&operands[0], &operands[1]])?;
        }
        let a = self.halves(&operands[0])?;
        if let BinaryOp::Shl | BinaryOp::Shr = op {
            let count = self.narrow_operand(&operands[1])?;
            return Ok(self.wide_shift(op, ty, a, count).into());
        }
        let b = self.halves(&operands[1])?;
        let result = match op {
            BinaryOp::Div | BinaryOp::Rem => {
                return self.call_wide(op.name(), vec![ty.clone()], operands.to_vec());
            }
            BinaryOp::Add => self.wide_add(a, b),
            BinaryOp::Sub => self.wide_sub(a, b),
            BinaryOp::Mul => self.wide_mul(a, b),
            _ => Wide {
                low: self.b.binary(op, a.low, b.low),
                high: self.b.binary(op, a.high, b.high),
            },
        };
        Ok(result.into())
    }

    fn wide_add(&mut self, a: Wide, b: Wide) -> Wide {
        let low = self.add(a.low, b.low);
        let carry = self.b.compare(CompareOp::Lt, low, a.low);
        let carry = self.b.cast(carry, Scalar::U64);
        let high = self.add(a.high, b.high);
        let high = self.add(high, carry);
        Wide { low, high }
    }

    fn wide_sub(&mut self, a: Wide, b: Wide) -> Wide {
        let low = self.b.binary(BinaryOp::Sub, a.low, b.low);
        let borrow = self.b.compare(CompareOp::Lt, a.low, b.low);
        let borrow = self.b.cast(borrow, Scalar::U64);
        let high = self.b.binary(BinaryOp::Sub, a.high, b.high);
        let high = self.b.binary(BinaryOp::Sub, high, borrow);
        Wide { low, high }
    }

    fn wide_mul(&mut self, a: Wide, b: Wide) -> Wide {
        let low = self.b.binary(BinaryOp::Mul, a.low, b.low);
        let mut high = self.b.binary(BinaryOp::MulHigh, a.low, b.low);
        for (lower, upper) in [(a.low, b.high), (b.low, a.high)] {
            if upper != 0u64.into() {
                let cross = self.b.binary(BinaryOp::Mul, lower, upper);
                high = self.add(high, cross);
            }
        }
        Wide { low, high }
    }

    /// Shifts by the count's lowest six bits, and then by a whole half if its seventh bit is set.
    fn wide_shift(&mut self, op: BinaryOp, ty: &Ty, a: Wide, count: Operand) -> Wide {
        let count = self.b.cast(count, Scalar::U32);
        let by_half = self.b.binary(BinaryOp::And, count, 64u32);
        let by_half = self.b.compare(CompareOp::Ne, by_half, 0u32);
        let count = self.b.binary(BinaryOp::And, count, 63u32);
        // Bits move from the `source` half into the `target` half.
        let (source, target, back) = match op {
            BinaryOp::Shl => (a.low, a.high, BinaryOp::Shr),
            _ => (a.high, a.low, BinaryOp::Shl),
        };
        let (shifted, fill) = if op == BinaryOp::Shr && is_signed(ty) {
            (
                self.shift_signed(source, count),
                self.shift_signed(source, 63u32.into()),
            )
        } else {
            (self.b.binary(op, source, count), 0u64.into())
        };
        // Two steps, since a shift by 64 would be masked to a shift by 0.
        let rest = self.b.binary(BinaryOp::Xor, count, 63u32);
        let crossing = self.b.binary(back, source, 1u32);
        let crossing = self.b.binary(back, crossing, rest);
        let target = self.b.binary(op, target, count);
        let target = self.b.binary(BinaryOp::Or, target, crossing);
        let target = self.b.select(by_half, shifted, target);
        let source = self.b.select(by_half, fill, shifted);
        let (low, high) = match op {
            BinaryOp::Shl => (source, target),
            _ => (target, source),
        };
        Wide { low, high }
    }

    fn shift_signed(&mut self, half: Operand, count: Operand) -> Operand {
        let signed = self.b.cast(half, Scalar::I64);
        let shifted = self.b.binary(BinaryOp::Shr, signed, count);
        self.b.cast(shifted, Scalar::U64)
    }

    pub(super) fn wide_compare(
        &mut self,
        op: CompareOp,
        ty: &Ty,
        a: &Value,
        b: &Value,
    ) -> Flow<Operand> {
        let a = self.halves(a)?;
        let b = self.halves(b)?;
        let upper = ty.prim().ok_or(Failed)?.scalar();
        let [a_high, b_high] = [a.high, b.high].map(|half| self.b.cast(half, upper));
        let is_tie = self.b.compare(CompareOp::Eq, a.high, b.high);
        let by_low = self.b.compare(op, a.low, b.low);
        let by_high = self.b.compare(op, a_high, b_high);
        Ok(self.b.select(is_tie, by_low, by_high))
    }

    pub(super) fn cast_to_wide(&mut self, operand: Operand, to: Ty) -> Flow<Value> {
        let from = self.b.ty(operand);
        if from.is_float() {
            return self.call_wide(
                "from_float",
                vec![to, Ty::scalar(from)],
                vec![operand.into()],
            );
        }
        let low = self.b.cast(operand, Scalar::U64);
        let high = if from.is_signed() {
            self.shift_signed(low, 63u32.into())
        } else {
            0u64.into()
        };
        Ok(Wide { low, high }.into())
    }

    pub(super) fn cast_from_wide(&mut self, value: Value, from: Ty, to: Ty) -> Flow<Value> {
        match to.prim().ok_or(Failed)? {
            prim if prim.is_wide() => Ok(value),
            prim if prim.is_float() => self.call_wide("to_float", vec![from, to], vec![value]),
            prim => {
                let low = self.halves(&value)?.low;
                Ok(self.b.cast(low, prim.scalar()).into())
            }
        }
    }

    /// The library's `must_fit_add` and its kin, whose second operand may have a narrower type.
    pub(super) fn must_fit_wide(&mut self, op: OverflowOp, ty: &Ty, args: &[Value]) -> Flow<Value> {
        let mut second = args[args.len() - 1].clone();
        if let (OverflowOp::Add, ValueKind::Scalar(narrow)) = (op, second.kind()) {
            second = self.cast_to_wide(*narrow, ty.clone())?;
        }
        self.note_wide_overflow(Author::Caller, op, ty, [&args[0], &second])?;
        Ok(Value::unit())
    }

    /// A note holds two scalars. So this computes whether the operation overflows, and notes the same
    /// operation on `i32`s that overflow in just that case. Only the `checked` device keeps that code.
    fn note_wide_overflow(
        &mut self,
        author: Author,
        op: OverflowOp,
        ty: &Ty,
        [a, b]: [&Value; 2],
    ) -> Flow<()> {
        if matches!(author, Author::Sarek) {
            return Ok(());
        }
        let overflows = match op {
            OverflowOp::Shl | OverflowOp::Shr => {
                let count = self.narrow_operand(b)?;
                let count = self.b.cast(count, Scalar::U64);
                self.b.compare(CompareOp::Ge, count, 128u64)
            }
            OverflowOp::Add if !is_signed(ty) => {
                let halves = (self.halves(a)?, self.halves(b)?);
                let sum = self.wide_add(halves.0, halves.1);
                self.wide_compare(CompareOp::Lt, ty, &sum.into(), a)?
            }
            OverflowOp::Mul
                if [a, b]
                    .iter()
                    .all(|it| it.field(1).scalar() == Some(0u64.into()))
                    && !is_signed(ty) =>
            {
                return Ok(());
            }
            _ => {
                let name = format!("overflows_{}", op.name());
                let flag = self.call_wide(&name, vec![ty.clone()], vec![a.clone(), b.clone()])?;
                self.scalar(&flag)?
            }
        };
        let second = if op == OverflowOp::Add { -1 } else { 64 };
        let operands = [i32::MIN, second]
            .map(|number| self.b.select(overflows, number, Const::zero(Scalar::I32)));
        self.note_overflow(author, (op, operands), None);
        Ok(())
    }
}
