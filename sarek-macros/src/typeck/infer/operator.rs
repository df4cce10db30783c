//! Infers operators. On primitive operands the types are unified at once, as rustc does, so that
//! `x * 2` gives the literal the type of `x`. Any other use is a goal such as `Vec3: Mul<f32>`.

use sarek_core::ir::{BinaryOp, CompareOp, UnaryOp};

use super::{Expectation, FnCtxt};
use crate::syntax::ast::Expr;
use crate::syntax::{Builtin, comparison_trait};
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

    /// Infers both operands, and tells whether the operation is the primitive one.
    fn operands(&mut self, operator: Builtin, left: &Expr, right: &Expr) -> (Ty, Ty, bool) {
        let [left_ty, right_ty] = [left, right].map(|side| self.operand(side, Expectation::None));
        let is_primitive = self
            .solver
            .is_primitive_operation(operator, &left_ty, &right_ty);
        // The `3` of `x << 3` shifts alike whichever type it has.
        if is_primitive && operator.is_shift() {
            self.literals.remove(&right.id);
        }
        (left_ty, right_ty, is_primitive)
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
        self.hinted
            .extend(operand.descendants().iter().map(|inner| inner.id));
        let name = Builtin::Unary(op).trait_name();
        self.project(expr.site, (&name, "Output"), [ty])
    }

    pub(super) fn binary(&mut self, expr: &Expr, op: BinaryOp, left: &Expr, right: &Expr) -> Ty {
        let (left, right, is_primitive) = self.operands(Builtin::Binary(op), left, right);
        if is_primitive {
            return self.solver.operand(&left);
        }
        let name = Builtin::Binary(op).trait_name();
        self.project(expr.site, (&name, "Output"), [left, right])
    }

    pub(super) fn compound(&mut self, expr: &Expr, op: BinaryOp, place: &Expr, value: &Expr) -> Ty {
        let (place, value, is_primitive) = self.operands(Builtin::Assign(op), place, value);
        if !is_primitive {
            self.require(expr, &Builtin::Assign(op).trait_name(), [place, value]);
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
            self.require(expr, comparison_trait(op), [left, right]);
        }
        Ty::BOOL
    }

    pub(super) fn require(&mut self, expr: &Expr, name: &str, args: [Ty; 2]) {
        self.solver.site = expr.site;
        self.solver
            .require(Predicate::holds(self.tcx.library_item(name), args));
    }
}
