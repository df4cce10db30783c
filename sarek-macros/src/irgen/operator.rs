//! Lowers operators: to IR operations on primitive types, and otherwise to calls of the trait's
//! method.
//!
//! Integer `/` and `%` get Rust's checks for a zero divisor and for `MIN / -1`. Float `%` calls the
//! library.

use sarek_core::ir::{BinaryOp, CompareOp, Const, Operand, OverflowOp, Scalar, UnaryOp};

use super::notes::{Author, overflow_of};
use super::place::Need;
use super::value::{Value, ValueKind};
use super::{Flow, IrGen};
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{Builtin, comparison_trait};
use crate::typeck::Ty;

impl IrGen<'_> {
    pub(super) fn unary(&mut self, expr: &Expr, op: UnaryOp, operand: &Expr) -> Flow<Value> {
        let ty = self.type_of(operand.id);
        let value = self.expr(operand)?;
        // In `-128i8`, the literal alone does not fit.
        if matches!(operand.kind, ExprKind::Lit(_)) && ty.prim().is_some() {
            return self.primitive(Author::Sarek, Builtin::Unary(op), &[ty], &[value]);
        }
        self.operate(expr, Builtin::Unary(op), vec![ty], vec![value])
    }

    pub(super) fn binary(
        &mut self,
        expr: &Expr,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
    ) -> Flow<Value> {
        let types = vec![self.type_of(left.id), self.type_of(right.id)];
        let values = vec![self.expr(left)?, self.expr(right)?];
        self.operate(expr, Builtin::Binary(op), types, values)
    }

    pub(super) fn logical(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Flow<Value> {
        let first = self.operand(left)?;
        self.at(left.site);
        let result = self.short_circuit(op, first, |cx| cx.operand(right))?;
        Ok(result.into())
    }

    pub(super) fn compound(
        &mut self,
        expr: &Expr,
        op: BinaryOp,
        place: &Expr,
        value: &Expr,
    ) -> Flow<Value> {
        let is_primitive = |side: &Expr| self.node(side.id).ty.prim().is_some();
        // Rust evaluates the right side first only where both are written as primitive types.
        let (referent, operand) = if is_primitive(place) && is_primitive(value) {
            let operand = self.expr(value)?;
            (self.place(place, Need::Write)?, operand)
        } else {
            (self.place(place, Need::Write)?, self.expr(value)?)
        };
        let types = vec![self.type_of(place.id), self.type_of(value.id)];
        let values = vec![referent.pointer(), operand];
        self.operate(expr, Builtin::Assign(op), types, values)
    }

    fn operate(
        &mut self,
        expr: &Expr,
        operator: Builtin,
        types: Vec<Ty>,
        values: Vec<Value>,
    ) -> Flow<Value> {
        let is_primitive = types.iter().all(|ty| ty.prim().is_some());
        use BinaryOp::{Div, Rem};
        let may_fault = matches!(
            operator,
            Builtin::Binary(Div | Rem) | Builtin::Assign(Div | Rem)
        );
        if !is_primitive || may_fault {
            self.at(expr.site);
        }
        if is_primitive {
            let author = if self.frame().in_library {
                Author::Sarek
            } else {
                Author::User(expr.site)
            };
            return self.primitive(author, operator, &types, &values);
        }
        let owner = operator.trait_name();
        let method = operator.method_name();
        self.call_library((&owner, &method), types, values, None)
    }

    /// An operator on primitive values, or on references to them.
    pub(super) fn primitive(
        &mut self,
        author: Author,
        operator: Builtin,
        types: &[Ty],
        values: &[Value],
    ) -> Flow<Value> {
        let mut operands = Vec::new();
        for value in values {
            operands.push(match value.kind() {
                ValueKind::Pointer(place) if place.referents.is_empty() => {
                    return self.unreachable();
                }
                ValueKind::Pointer(place) => self.read(place)?,
                _ => value.clone(),
            });
        }
        let ty = if types[0].is_ref() {
            types[0].inner()
        } else {
            &types[0]
        };
        match (operator, values[0].kind()) {
            (Builtin::Unary(op), _) if ty.is_wide() => {
                self.wide_unary(author, op, ty, &operands[0])
            }
            (Builtin::Unary(op), _) => {
                let operand = self.scalar(&operands[0])?;
                let result = self.b.unary(op, operand);
                if op == UnaryOp::Neg {
                    self.note_overflow(author, (OverflowOp::Neg, [operand; 2]), Some(result));
                }
                Ok(result.into())
            }
            (Builtin::Binary(op), _) => self.arithmetic(author, op, ty, &operands),
            (Builtin::Assign(op), ValueKind::Pointer(place)) => {
                let result = self.arithmetic(author, op, ty, &operands)?;
                self.write(place, &result).map(|()| Value::unit())
            }
            _ => self.unreachable(),
        }
    }

    /// `ty` is the left operand's type.
    fn arithmetic(
        &mut self,
        author: Author,
        op: BinaryOp,
        ty: &Ty,
        operands: &[Value],
    ) -> Flow<Value> {
        if ty.is_wide() {
            return self.wide_binary(author, op, ty, operands);
        }
        let a = self.scalar(&operands[0])?;
        let mut b = self.narrow_operand(&operands[1])?;
        let ty = self.b.ty(a);
        let written = [a, b];
        match op {
            BinaryOp::Shl | BinaryOp::Shr => b = self.b.cast(b, Scalar::U32),
            BinaryOp::Rem if ty.is_float() => {
                let remainder = self.tcx.library_item("float_remainder");
                let args = vec![a.into(), b.into()];
                return self.call(remainder, vec![Ty::scalar(ty)], args, None);
            }
            BinaryOp::Div | BinaryOp::Rem if ty.is_int() => self.check_divisor(op, a, b)?,
            _ => {}
        }
        let result = self.b.binary(op, a, b);
        if let Some(op) = overflow_of(op) {
            self.note_overflow(author, (op, written), Some(result));
        }
        Ok(result.into())
    }

    fn check_divisor(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Flow<()> {
        let (action, by_zero) = match op {
            BinaryOp::Div => ("divide", "by zero"),
            _ => ("calculate the remainder", "with a divisor of zero"),
        };
        let ty = self.b.ty(a);
        let nonzero = self.b.compare(CompareOp::Ne, b, Const::zero(ty));
        self.check(nonzero, &[&format!("attempt to {action} {by_zero}")], &[])?;
        if ty.is_signed() {
            let not_minus_one = self.b.compare(CompareOp::Ne, b, Const::number(ty, -1));
            let fits = self.short_circuit(BinaryOp::Or, not_minus_one, |cx| {
                Ok(cx.b.compare(CompareOp::Ne, a, Const::min(ty)))
            })?;
            self.check(fits, &[&format!("attempt to {action} with overflow")], &[])?;
        }
        Ok(())
    }

    pub(super) fn comparison(
        &mut self,
        expr: &Expr,
        op: CompareOp,
        left: &Expr,
        right: &Expr,
    ) -> Flow<Value> {
        let types = [self.type_of(left.id), self.type_of(right.id)];
        if types.iter().all(|ty| ty.prim().is_some()) {
            let a = self.expr(left)?;
            let b = self.expr(right)?;
            return Ok(self.compare(op, &types[0], &a, &b)?.into());
        }
        let left = self.place(left, Need::Read)?.pointer();
        let right = self.place(right, Need::Read)?.pointer();

        self.at(expr.site);
        self.call_library(
            (comparison_trait(op), op.name()),
            types,
            [left, right],
            None,
        )
    }

    /// Compares two values of the primitive type `ty`.
    pub(super) fn compare(
        &mut self,
        op: CompareOp,
        ty: &Ty,
        a: &Value,
        b: &Value,
    ) -> Flow<Operand> {
        if ty.is_wide() {
            return self.wide_compare(op, ty, a, b);
        }
        let mut a = self.scalar(a)?;
        let mut b = self.scalar(b)?;
        if self.b.ty(a) == Scalar::Bool && !matches!(op, CompareOp::Eq | CompareOp::Ne) {
            (a, b) = (self.b.cast(a, Scalar::U32), self.b.cast(b, Scalar::U32));
        }
        Ok(self.b.compare(op, a, b))
    }
}
