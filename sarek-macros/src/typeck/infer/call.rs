//! Infers calls and closures.
//!
//! Closure arguments are inferred after the others, and take their parameter types from the pending
//! `Fn` goals. In `v.iter().map(|x| x + 1)`, the bound `F: Fn(Self::Item) -> B` gives `x` its type.

use std::rc::Rc;

use super::method::Found;
use super::{Expectation, FnCtxt, Resolution};
use crate::syntax::Builtin;
use crate::syntax::ast::{Closure, Expr, ExprKind, Segment};
use crate::typeck::{Head, Predicate, Ty, VarKind};

impl FnCtxt<'_> {
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        callee: &Expr,
        args: &[Expr],
        expect: Expectation,
    ) -> Ty {
        let ty = self.plain(callee);
        let ty = self.dereferenced(callee, &ty);
        self.solver.site = expr.site;
        let (inputs, output) = self.solver.call_signature(&ty).unwrap_or_else(|| {
            let inputs = Ty::tuple(args.iter().map(|_| self.fresh()));
            let output = self.project(expr.site, ("Fn", "Output"), [ty.clone(), inputs.clone()]);
            self.solver.solve();
            (inputs, output)
        });
        self.arguments(expr, inputs.args(), &output, args, expect);
        self.nodes[expr.id].resolution = Resolution::Call(ty);
        output
    }

    pub(super) fn method_call(
        &mut self,
        expr: &Expr,
        receiver: &Expr,
        method: &Segment,
        args: &[Expr],
        expect: Expectation,
    ) -> Ty {
        let ty = self.plain(receiver);
        let Some(Found {
            pick,
            args: generics,
        }) = self.method(receiver, &ty, method)
        else {
            let inputs = vec![Ty::ERROR; args.len()];
            self.arguments(expr, &inputs, &Ty::ERROR, args, Expectation::None);
            return Ty::ERROR;
        };
        let def = pick.member;
        self.method_picks.insert(expr.id, pick);
        let signature = self.tcx.signature(def);
        let inputs: Vec<_> = signature.inputs[1..]
            .iter()
            .map(|input| self.solver.instantiate(input, &generics))
            .collect();
        let output = self.solver.instantiate(&signature.output, &generics);
        self.nodes[expr.id].resolution = Resolution::Item(def, generics);
        self.arguments(expr, &inputs, &output, args, expect);
        output
    }

    /// The inputs as they would be if the call's result had the expected type. This binds nothing, as
    /// in rustc, where the arguments have yet to say what the generic arguments are.
    fn expected_inputs(
        &mut self,
        inputs: &[Ty],
        output: &Ty,
        expect: Expectation,
    ) -> Option<Vec<Ty>> {
        let Expectation::Ty(wanted) = expect else {
            return None;
        };
        if inputs.is_empty() || self.solver.var_kind(wanted) == Some(VarKind::Any) {
            return None;
        }
        let output = self.solver.structurally_resolve(output);
        self.solver.probe(|solver| {
            let fits = solver.unify(&output, wanted);
            fits.then(|| inputs.iter().map(|input| solver.resolve(input)).collect())
        })
    }

    fn arguments(
        &mut self,
        call: &Expr,
        inputs: &[Ty],
        output: &Ty,
        args: &[Expr],
        expect: Expectation,
    ) {
        if inputs.len() != args.len() && *output != Ty::ERROR {
            self.error(
                call.site,
                format!("this takes {} arguments in device code", inputs.len()),
            );
        }
        let expected = self.expected_inputs(inputs, output, expect);
        let expected = expected.as_deref().unwrap_or(inputs);
        // Closures go last, since the other arguments tell their parameters' types.
        for closures in [false, true] {
            for (arg, (input, expected)) in args.iter().zip(inputs.iter().zip(expected)) {
                if matches!(arg.kind, ExprKind::Closure(_)) == closures {
                    let expected = self.solver.structurally_resolve(expected);
                    let target = if matches!(expected.head, Head::Slice | Head::Str | Head::Dyn(..))
                    {
                        input
                    } else {
                        &expected
                    };
                    let adapted = self.adapted.len();
                    let ty = self.expr(arg, Expectation::Ty(target));
                    let is_known = !self.solver.has_gaps(&ty);
                    self.coerce(arg, &ty, target);
                    if is_known && !self.adapted[adapted..].iter().any(|it| it.is_coercion) {
                        self.given.push(input.clone());
                    }
                    self.equate(arg.site, target, input);
                }
            }
        }
    }

    pub(super) fn closure(
        &mut self,
        expr: &Expr,
        closure: &Rc<Closure>,
        expect: Expectation,
    ) -> Ty {
        let mut inputs = Vec::new();
        for (_, ty) in &closure.params {
            let written = ty.as_ref().map(|ty| self.written(ty));
            inputs.push(written.unwrap_or_else(|| self.fresh()));
        }
        let inputs = Ty::new(Head::Tuple, inputs);
        let output = closure.output.as_ref().map(|ty| self.written(ty));
        let output = output.unwrap_or_else(|| self.fresh());
        if let Expectation::Ty(wanted) = expect {
            let expected = self.solver.structurally_resolve(wanted);
            if let (Head::FnPtr, [expected_inputs, expected_output]) =
                (expected.head, expected.args())
            {
                self.solver.unify(expected_inputs, &inputs);
                self.solver.unify(expected_output, &output);
            }
            for bound in self.call_bounds(wanted) {
                self.solver.unify(&bound.args[1], &inputs);
                self.solver
                    .unify(bound.value.as_ref().unwrap_or(&output), &output);
            }
            let solver = &self.solver;
            let mut waiting = solver.pending().flat_map(|pred| &pred.args);
            if waiting.any(|ty| solver.has_gaps(ty)) {
                self.maybe_bounded.insert(expr.id);
            }
        }
        for ((pat, _), ty) in closure.params.iter().zip(inputs.args()) {
            self.pat(pat, ty);
        }
        let outer = std::mem::replace(&mut self.output, output.clone());
        self.perhaps(|fcx| fcx.coerced(&closure.body, &output));
        self.output = outer;
        self.closures.insert(expr.id, closure.clone());
        let mut args = self.tcx.identity_args(self.owner);
        args.extend([inputs, output]);
        Ty::new(Head::Closure(self.owner, expr.id), args)
    }

    /// The `Fn` goals that wait for `ty` to be known, or those that hold because it is a `dyn` type.
    fn call_bounds(&mut self, ty: &Ty) -> Vec<Predicate> {
        let ty = self.solver.structurally_resolve(ty);
        let is_call = |pred: &Predicate| {
            let item = self.tcx.def(pred.item);
            let owner = item
                .parent
                .map_or(item.clone(), |parent| self.tcx.def(parent));
            owner.builtin == Some(Builtin::Call)
        };
        let promised = match ty.head {
            Head::Dyn(..) => self.solver.bounds_on(&ty),
            _ => Vec::new(),
        };
        self.solver
            .pending()
            .chain(&promised)
            .filter(|pred| self.solver.shallow(&pred.args[0]) == ty && is_call(pred))
            .cloned()
            .collect()
    }
}
