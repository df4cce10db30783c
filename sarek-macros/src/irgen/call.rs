//! Monomorphises and inlines calls.
//!
//! A trait method is resolved to its `impl` here, once every type is known, like rustc's
//! `Instance::resolve`. The callee's body is lowered in a new [`Frame`], inside a labelled block
//! that `return` leaves, unless `inlining` keeps the call. A library function without a body is an intrinsic.

use std::collections::BTreeMap;

use sarek_core::ir::Label;

use super::derived::tuples_override;
use super::inlining::Callable;
use super::notes::Author;
use super::place::Need;
use super::value::{Place, Value};
use super::{Failed, Flow, Frame, IrGen};
use crate::ids::DefId;
use crate::syntax::Builtin;
use crate::syntax::ast::{Expr, NodeId, Segment};
use crate::typeck::{self, Head, ImplSource, Predicate, Resolution, Solver, Ty, UseKind};

/// How many calls may be in progress at once.
const MAX_CALL_DEPTH: usize = 96;

/// What a use of a function or a constant comes to, once every type is known.
#[derive(Clone)]
pub(super) enum Callee {
    Item(DefId, Vec<Ty>),
    /// A method of a trait that holds by rule.
    Builtin(Builtin),
}

impl IrGen<'_> {
    pub(super) fn call_expr(
        &mut self,
        expr: &Expr,
        callee: &Expr,
        args: &[Expr],
        none: Option<Label>,
    ) -> Flow<Value> {
        let Resolution::Call(ty) = self.node(expr.id).resolution.clone() else {
            return Err(Failed);
        };
        let frame = self.frame();
        let callee = match self.tcx.call_use(frame.def, &frame.typed.captures, &ty) {
            Some(UseKind::Shared) => self.place(callee, Need::Read)?,
            Some(UseKind::Mutable) | None => self.place(callee, Need::Write)?,
            Some(UseKind::Move) => self.expr(callee)?.place(),
        };
        let ty = self.monomorphize(&ty);
        // An argument may change the variable that holds a function pointer.
        let callee = match ty.head {
            Head::FnPtr => self.read(&callee)?.place(),
            _ => callee,
        };
        let args = self.exprs(args)?;
        self.at(expr.site);
        self.call_value(&ty, &callee, args, none)
    }

    pub(super) fn call_value(
        &mut self,
        ty: &Ty,
        callee: &Place,
        args: Vec<Value>,
        none: Option<Label>,
    ) -> Flow<Value> {
        match ty.head {
            Head::FnDef(def) => self.call(def, ty.args().to_vec(), args, none),
            Head::Ctor(def, variant) => self
                .construct(def, variant, args)
                .and_then(|value| self.or_none(value, none)),
            Head::Closure(def, node) => self.call_closure(ty, (def, node), callee, args, none),
            Head::Ref(_) => {
                let callee = self.deref(callee);
                self.call_value(ty.inner(), &callee, args, none)
            }
            Head::FnPtr | Head::Dyn(..) => self.call_erased(ty, callee, &args, none),
            _ => self.error(format!("device code cannot call a `{}`", self.show(ty))),
        }
    }

    pub(super) fn method_call(
        &mut self,
        expr: &Expr,
        receiver: &Expr,
        name: &Segment,
        args: &[Expr],
        none: Option<Label>,
    ) -> Flow<Value> {
        let Resolution::Item(def, generics) = self.node(expr.id).resolution.clone() else {
            return Err(Failed);
        };
        let generics = generics.iter().map(|arg| self.monomorphize(arg)).collect();
        let mut values = vec![self.expr(receiver)?];
        values.extend(self.exprs(args)?);
        self.at(name.ident.span().into());
        self.call(def, generics, values, none)
    }

    /// Calls a method of one of the library's traits.
    pub(super) fn call_library(
        &mut self,
        (owner, name): (&str, &str),
        generics: impl Into<Vec<Ty>>,
        args: impl Into<Vec<Value>>,
        none: Option<Label>,
    ) -> Flow<Value> {
        let member = self.tcx.library_member(owner, name);
        self.call(member, generics.into(), args.into(), none)
    }

    pub(super) fn call(
        &mut self,
        def: DefId,
        generics: Vec<Ty>,
        args: Vec<Value>,
        none: Option<Label>,
    ) -> Flow<Value> {
        if generics.iter().any(|ty| ty.is_too_large(&|_| None)) {
            return self.error(typeck::too_large());
        }
        if self.is_virtual(def, &generics) {
            return self.call_virtual(def, &generics, &args, none);
        }
        let value = match self.callee(def, generics.clone())? {
            Callee::Item(def, generics) if self.tcx.has_body(def) => {
                return self.call_or_inline(Callable { def, generics }, args, none);
            }
            Callee::Item(def, _) if self.tcx.trait_of(def).is_some() => {
                let name = &self.tcx.def(def).name;
                return self.error(format!("device code has no default for `{name}`; write it in this type's `impl` of the trait"));
            }
            Callee::Item(def, generics) => {
                self.intrinsic(&self.tcx.def(def).name, &generics, &args)?
            }
            Callee::Builtin(Builtin::Derivable) => self.derived(def, &generics, &args)?,
            Callee::Builtin(operator) => {
                self.primitive(Author::Caller, operator, &generics, &args)?
            }
        };
        self.or_none(value, none)
    }

    /// Finds the `impl` behind a trait's member.
    pub(super) fn callee(&mut self, def: DefId, generics: Vec<Ty>) -> Flow<Callee> {
        let member = self.tcx.def(def);
        let Some(owner) = self.tcx.trait_of(def) else {
            return Ok(match self.tcx.member_for_half(def, &generics) {
                Some(own) => Callee::Item(own, Vec::new()),
                None => Callee::Item(def, generics),
            });
        };
        let key = (def, generics);
        if let Some(known) = self.callees.get(&key) {
            return Ok(known.clone());
        }
        let (trait_args, own) = key.1.split_at(self.tcx.parent_count(def));
        let mut solver = Solver::concrete(self.tcx, self.site());
        let provided = Callee::Item(def, key.1.clone());
        let callee = match solver.select(owner, trait_args) {
            Ok(ImplSource::Impl(found, args)) => {
                if let Some(goal) = solver.finish().first() {
                    return self.error(solver.explain(&goal.pred, None));
                }
                let args = args.iter().map(|arg| solver.resolve(arg));
                let args = args.chain(own.iter().cloned());
                let written = self.tcx.member(found, &member.name);
                written.map_or(provided, |member| Callee::Item(member, args.collect()))
            }
            Ok(_) if self.tcx.has_body(def) && !tuples_override(&member.name, &trait_args[0]) => {
                provided
            }
            Ok(ImplSource::Builtin(builtin)) => Callee::Builtin(builtin),
            _ => return self.error(solver.explain(&Predicate::holds(owner, trait_args), None)),
        };
        self.callees.insert(key, callee.clone());
        Ok(callee)
    }

    pub(super) fn frame_for(&mut self, def: DefId, args: Vec<Ty>) -> Flow<Frame> {
        if self.frames.len() >= MAX_CALL_DEPTH {
            return self.error(format!(
                "calls in device code nest at most {MAX_CALL_DEPTH} deep, apart from recursion"
            ));
        }
        Ok(Frame {
            def,
            args,
            typed: self.tcx.typeck(def).ok_or(Failed)?,
            vars: BTreeMap::new(),
            exits: BTreeMap::new(),
            output: None,
            in_library: def.in_library(),
            is_closure: false,
            is_const: false,
        })
    }

    /// Lowers the body of the frame's item, or that of a closure in it.
    pub(super) fn inline(
        &mut self,
        frame: Frame,
        closure: Option<NodeId>,
        args: Vec<Value>,
        none: Option<Label>,
    ) -> Flow<Value> {
        let typed = frame.typed.clone();
        let (params, body, output): (Vec<_>, _, _) = match closure {
            None => (
                typed.body().params.iter().collect(),
                &typed.body().value,
                &typed.output,
            ),
            Some(id) => {
                let closure = &typed.closures[&id];
                let params = closure.params.iter().map(|(pat, _)| pat);
                let output = typed.nodes[id].ty.args().last().ok_or(Failed)?;
                (params.collect(), &closure.body, output)
            }
        };
        let output = self.normalize(output.subst(&frame.args));
        let span = self.b.span;
        self.frames.push(frame);
        let value = self.labelled(output, none, |cx, end| {
            cx.frame_mut().output = Some(end);
            for (pat, arg) in params.into_iter().zip(args) {
                cx.bind_value(pat, arg)?;
            }
            cx.expr_or(body, none)
        });
        self.frames.pop();
        self.b.span = span;
        value
    }
}
