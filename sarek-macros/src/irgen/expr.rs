//! Lowers expressions to values, in Rust's order of evaluation.
//!
//! An `Option` that is tested at once is never built. Its consumer passes down a `none` label, and
//! the code that would make a `None` jumps there instead ([`IrGen::expr_or`]). This is jump
//! threading, and it is why a `for` loop over a chain of adapters tests no flag.

use sarek_core::ir::{BinaryOp, CompareOp, Const, Label, Operand, Scalar};

use super::place::Need;
use super::value::{Place, Value, ValueKind};
use super::wide::Wide;
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::syntax::ast::{Expr, ExprKind, Lit, Name, VarId};
use crate::typeck::{Head, Resolution};

impl IrGen<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Flow<Value> {
        self.expr_or(expr, None)
    }

    pub(super) fn operand(&mut self, expr: &Expr) -> Flow<Operand> {
        let value = self.expr(expr)?;
        self.scalar(&value)
    }

    pub(super) fn exprs(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// With `none`, the expression is an `Option`, and a `None` goes to that label instead. The
    /// label is handed down to where the `None` is made, so that `for` and `?` test no flag.
    pub(super) fn expr_or(&mut self, expr: &Expr, none: Option<Label>) -> Flow<Value> {
        if !self.is_place(expr) {
            return self.counted(|cx| cx.rvalue(expr, none));
        }
        let value = self.value_in_place(expr)?;
        self.or_none(value, none)
    }

    /// What the `Option` that `expr` gives holds. Goes to `none` if it holds nothing.
    pub(super) fn payload(&mut self, expr: &Expr, none: Label) -> Flow<Value> {
        Ok(self.expr_or(expr, Some(none))?.payload())
    }

    pub(super) fn or_none(&mut self, value: Value, none: Option<Label>) -> Flow<Value> {
        if let Some(none) = none {
            let is_some = self.is_variant(&value.clone().place(), 1)?;
            self.leave_unless(is_some, none)?;
        }
        Ok(value)
    }

    pub(super) fn rvalue(&mut self, expr: &Expr, none: Option<Label>) -> Flow<Value> {
        let value = match &expr.kind {
            ExprKind::Call(callee, args) => return self.call_expr(expr, callee, args, none),
            ExprKind::Method(receiver, name, args) => {
                return self.method_call(expr, receiver, name, args, none);
            }
            ExprKind::Lit(lit) => self.literal(expr, lit),
            ExprKind::Path(_) => self.path(expr),
            ExprKind::Tuple(fields) => self.exprs(fields).map(Value::fields),
            ExprKind::Array(elements) => {
                let ty = self.type_of(expr.id);
                let elements = self.exprs(elements)?;
                self.array(&ty, elements)
            }
            ExprKind::Repeat(element, _) => {
                let ty = self.type_of(expr.id);
                let element = self.expr(element)?;
                let len = self.length(&ty.args()[1])?;
                Ok(Value::new(ValueKind::Repeat(element, len)))
            }
            ExprKind::Struct(_, fields, rest) => self.structure(expr, fields, rest.as_deref()),
            ExprKind::Ref(mutable, referent) => self
                .place(referent, Need::borrow(*mutable))
                .map(Place::pointer),
            ExprKind::Unary(op, operand) => self.unary(expr, *op, operand),
            ExprKind::Binary(op, left, right) => self.binary(expr, *op, left, right),
            ExprKind::Compare(op, left, right) => self.comparison(expr, *op, left, right),
            ExprKind::And(left, right) => self.logical(BinaryOp::And, left, right),
            ExprKind::Or(left, right) => self.logical(BinaryOp::Or, left, right),
            ExprKind::Assign(place, value) => {
                let value = self.expr(value)?;
                let place = self.place(place, Need::Write)?;
                self.write(&place, &value).map(|()| Value::unit())
            }
            ExprKind::AssignOp(op, place, value) => self.compound(expr, *op, place, value),
            ExprKind::Cast(value, _) => self.cast(expr, value),
            ExprKind::Closure(_) => self.capture(expr.id),
            ExprKind::Try(value) => self.question_mark(expr, value),
            ExprKind::Panic(format) => self.panic(expr, format),
            ExprKind::Print(format) => self.print(expr, format),
            _ => return self.control(expr, none),
        };
        self.or_none(value?, none)
    }

    fn literal(&mut self, expr: &Expr, lit: &Lit) -> Flow<Value> {
        let ty = self.type_of(expr.id);
        let constant: Const = match (lit, ty.prim().map(|prim| prim.scalar())) {
            (Lit::Int(value, _), _) if ty.is_wide() => return Ok(Wide::constant(*value).into()),
            (Lit::Bool(value), _) => (*value).into(),
            (Lit::Int(value, _), Some(ty)) => Const::number(ty, *value),
            (Lit::Float(digits, _), Some(Scalar::F32)) => {
                digits.parse::<f32>().map_err(|_| Failed)?.into()
            }
            (Lit::Float(digits, _), _) => digits.parse::<f64>().map_err(|_| Failed)?.into(),
            (Lit::Str(text), _) => {
                let literal = Value::new(ValueKind::Text(text.clone())).place();
                return Ok(literal
                    .sliced(0u64.into(), (text.len() as u64).into())
                    .pointer());
            }
            (Lit::Bytes(bytes), _) => return Ok(Value::bytes(bytes).place().pointer()),
            (Lit::Int(..), None) => return Err(Failed),
        };
        Ok(Operand::from(constant).into())
    }

    fn path(&mut self, expr: &Expr) -> Flow<Value> {
        let ty = self.type_of(expr.id);
        match (self.node(expr.id).resolution.clone(), ty.head) {
            (Resolution::Number(number), _) => Ok(Operand::from(number).into()),
            (Resolution::Argument(argument), Head::Prim(prim)) => {
                let value = self.monomorphize(&argument).constant().ok_or(Failed)?;
                Ok(Operand::from(Const::number(prim.scalar(), value)).into())
            }
            (Resolution::Item(def, args), _) => {
                let args = args.iter().map(|arg| self.monomorphize(arg)).collect();
                self.constant(def, args)
            }
            (Resolution::Variant(variant), Head::Adt(def)) => {
                self.construct(def, variant, Vec::new())
            }
            // A function has no parts: its type says which it is.
            _ => Ok(Value::unit()),
        }
    }

    pub(super) fn construct(
        &mut self,
        def: DefId,
        variant: u32,
        fields: Vec<Value>,
    ) -> Flow<Value> {
        self.refuse_destructor(def)?;
        let adt = self.tcx.adt(def).ok_or(Failed)?;
        if adt.is_enum {
            return Ok(Value::variant(adt.variants.len(), variant, fields));
        }
        Ok(Value::fields(fields))
    }

    fn structure(
        &mut self,
        expr: &Expr,
        written: &[(Name, Expr)],
        rest: Option<&Expr>,
    ) -> Flow<Value> {
        let node = self.node(expr.id);
        let (Head::Adt(def), Resolution::Variant(variant)) =
            (node.ty.head, node.resolution.clone())
        else {
            return Err(Failed);
        };
        let mut fields = vec![None; self.tcx.fields(def)[variant as usize].len()];
        for (name, value) in written {
            let at = self.tcx.field_position(def, variant, name).ok_or(Failed)?;
            fields[at] = Some(self.expr(value)?);
        }
        let rest = rest.map(|rest| self.place(rest, Need::Read)).transpose()?;
        let fields = fields
            .into_iter()
            .enumerate()
            .map(|(at, field)| match field {
                Some(field) => Ok(field),
                None => self.read(&rest.as_ref().ok_or(Failed)?.field(at)),
            });
        let fields = fields.collect::<Flow<_>>()?;
        self.construct(def, variant, fields)
    }

    fn cast(&mut self, expr: &Expr, value: &Expr) -> Flow<Value> {
        let from = self.type_of(value.id);
        let to = self.type_of(expr.id);
        let value = self.expr(value)?;
        let mut operand = match (from.head, to.prim()) {
            _ if from == to || to.is_ref() || to.head == Head::FnPtr => return Ok(value),
            (Head::Prim(_), Some(_)) if from.is_wide() => {
                return self.cast_from_wide(value, from, to);
            }
            (Head::Prim(_), Some(_)) => self.scalar(&value)?,
            (Head::Adt(def), Some(_)) if self.tcx.is_enum(def) => match value.field(0).scalar() {
                Some(tag) => self.known_discriminant(def, tag.bits() as usize)?,
                None => self.discriminant(def, &value.place())?,
            },
            _ => {
                self.at(expr.site);
                let [from, to] = [from, to].map(|ty| self.show(&ty));
                return self.error(format!("device code cannot cast `{from}` to `{to}`"));
            }
        };
        if to.is_wide() {
            return self.cast_to_wide(operand, to);
        }
        let to = to.prim().ok_or(Failed)?.scalar();
        // Only the library casts a `bool` to a float, or a number to a `bool`.
        if to == Scalar::Bool {
            let zero = Const::zero(self.b.ty(operand));
            return Ok(self.b.compare(CompareOp::Ne, operand, zero).into());
        } else if self.b.ty(operand) == Scalar::Bool && to.is_float() {
            operand = self.b.cast(operand, Scalar::U32);
        }
        Ok(self.b.cast(operand, to).into())
    }

    /// Gives a variable its value.
    pub(super) fn declare(&mut self, var: VarId, value: Value) -> Flow<()> {
        let typed = self.frame().typed.clone();
        let declared = &typed.body().vars[var];
        if declared.mutable || self.needs_storage(&typed.vars[var])? {
            return self.declare_storage(var, &value);
        }
        if let (ValueKind::Scalar(Operand::Value(value)), false) =
            (value.kind(), self.frame().in_library)
        {
            self.b.kernel.values[*value]
                .name
                .get_or_insert_with(|| declared.name.to_string());
        }
        self.frame_mut().vars.insert(var, value.place());
        Ok(())
    }

    /// Gives a variable storage, which holds `value`.
    pub(super) fn declare_storage(&mut self, var: VarId, value: &Value) -> Flow<()> {
        let typed = self.frame().typed.clone();
        let ty = self.monomorphize(&typed.vars[var]);
        let storage = self.stored(&ty, Some(&typed.body().vars[var].name), value)?;
        self.frame_mut().vars.insert(var, storage);
        Ok(())
    }
}
