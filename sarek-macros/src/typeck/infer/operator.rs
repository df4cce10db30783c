//! Infers operators. On primitive operands the types are unified at once, as rustc does, so that
//! `x * 2` gives the literal the type of `x`. Any other use is a goal such as `Vec3: Mul<f32>`.

use sarek_core::ir::{BinaryOp, CompareOp, UnaryOp};

use super::{Expectation, FnCtxt};
use crate::syntax::Builtin;
use crate::syntax::ast::Expr;
use crate::typeck::{Predicate, Ty, VarKind};

impl FnCtxt<'_> {
    /// Infers an operand, as far as the goals so far can tell.
    fn operand(&mut self, operand: &Expr, expect: Expectation) -> Ty {
        let ty = self.expr(operand, expect);
        match self.solver.var_kind(&ty) {
            Some(VarKind::Any) => self.solver.structurally_resolve(&ty),
            _ => ty,
        }
    }

    pub(super) fn unary(
        &mut self,
        expr: &Expr,
        op: UnaryOp,
        operand: &Expr,
        expect: Expectation,
    ) -> Ty {
        let ty = self.operand(operand, expect);
        let primitive = self.solver.operand(&ty);
        if self.solver.is_primitive(&primitive) {
            return primitive;
        }
        self.project(
            expr.site,
            (&Builtin::Unary(op).operator_names().0, "Output"),
            [ty],
        )
    }

    pub(super) fn binary(&mut self, expr: &Expr, op: BinaryOp, left: &Expr, right: &Expr) -> Ty {
        let [left, right] = [left, right].map(|side| self.operand(side, Expectation::None));
        if self
            .solver
            .is_primitive_operation(Builtin::Binary(op), &left, &right)
        {
            return self.solver.operand(&left);
        }
        self.project(
            expr.site,
            (&Builtin::Binary(op).operator_names().0, "Output"),
            [left, right],
        )
    }

    pub(super) fn compound(&mut self, expr: &Expr, op: BinaryOp, place: &Expr, value: &Expr) -> Ty {
        let [place, value] = [place, value].map(|side| self.operand(side, Expectation::None));
        if !self
            .solver
            .is_primitive_operation(Builtin::Assign(op), &place, &value)
        {
            self.require(
                expr,
                &Builtin::Assign(op).operator_names().0,
                [place, value],
            );
        }
        Ty::UNIT
    }

    pub(super) fn comparison(
        &mut self,
        expr: &Expr,
        op: CompareOp,
        left: &Expr,
        right: &Expr,
    ) -> Ty {
        let [left, right] = [left, right].map(|side| self.operand(side, Expectation::None));
        if !(self.solver.is_primitive(&left)
            && self.solver.is_primitive(&right)
            && self.solver.unify(&left, &right))
        {
            let name = if matches!(op, CompareOp::Eq | CompareOp::Ne) {
                "PartialEq"
            } else {
                "PartialOrd"
            };
            self.require(expr, name, [left, right]);
        }
        Ty::BOOL
    }

    pub(super) fn require(&mut self, expr: &Expr, name: &str, args: [Ty; 2]) {
        self.solver.site = expr.site;
        self.solver
            .require(Predicate::holds(self.tcx.library_item(name), args));
    }
}
