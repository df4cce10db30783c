//! Type inference for one body, after rustc's `FnCtxt`.
//!
//! It is bidirectional. Expressions are visited in source order, each with an [`Expectation`] from
//! its context, and types are unified as they meet. Trait goals wait in the solver until a type is
//! needed, as for a method's receiver. At the end, open literals fall back to `i32` and `f64`, and
//! the types are written back into [`TypeckResults`]. A generic body is inferred once, in terms of
//! its parameters.
//!
//! ```text
//! let mut sum = 0.0;     sum: ?F, some float
//! sum += x[i];           x: &[f32], so ?F := f32
//! ```
//!
//! rustc checks the same code, so this may accept what rustc refuses. Wherever both accept, they
//! must agree. The order of the steps is part of that, since it decides what is known at each
//! method call.

mod call;
mod call_kind;
mod capture;
mod choice;
mod coerce;
mod control;
mod deref;
mod expr;
mod method;
mod operator;
mod pat;
mod path;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use sarek_core::ids::IdMap;
use sarek_core::ir::Const;

use super::{Head, Solver, Ty, TyCtxt, VarKind};
use crate::ids::DefId;
use crate::syntax::ast::{self, Body, Closure, Item, ItemKind, LabelId, NodeId, VarId};
use crate::syntax::{DefKind, Site};
use capture::Captures;
pub use capture::{PlaceElem, UseKind};
use choice::Adapted;
use coerce::CoerceMany;
pub use method::{Inherent, Pick, PickKind};

/// A body, with all that inference found. Types are in terms of the item's generic parameters.
pub struct TypeckResults {
    item: Rc<Item>,
    pub nodes: IdMap<NodeId, NodeInfo>,
    pub vars: IdMap<VarId, Ty>,
    pub closures: BTreeMap<NodeId, Rc<Closure>>,
    pub captures: Captures,
    /// The type behind each `impl Trait` in the return type.
    hidden: Vec<(DefId, Ty)>,
    pub output: Ty,
    /// What each method call means, by its node.
    pub method_picks: BTreeMap<NodeId, Pick>,
    /// What each `Type::name` means, by its position among the item's paths.
    pub path_picks: BTreeMap<usize, Pick>,
    /// The unsuffixed literals whose types rustc has to confirm.
    pub unconfirmed_literals: BTreeSet<NodeId>,
    /// The types that a closure's meaning rests on not being `Copy`, each with that closure.
    pub not_copy: Vec<(Ty, Site)>,
    /// The types that indexing dereferences, because it finds no `Index` for them.
    pub not_indexed: Vec<(Ty, Site)>,
}

/// What inference found of one expression or pattern.
#[derive(Clone)]
pub struct NodeInfo {
    /// An expression's type before its adjustments; a pattern's after them.
    pub ty: Ty,
    pub adjustments: Vec<Adjustment>,
    pub resolution: Resolution,
}

/// A step that the source leaves implicit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adjustment {
    Deref,
    /// A call of `Deref::deref`, or of `DerefMut::deref_mut` if the place is changed.
    OverloadedDeref,
    /// From an array to a slice.
    Unsize,
    /// From any sized type to a `dyn` type.
    Erase,
    /// From a function, a constructor or a closure to a function pointer.
    Reify,
    /// Whether the borrow is mutable.
    Borrow(bool),
}

#[derive(Clone)]
pub enum Resolution {
    None,
    /// A constant or a method, with its generic arguments.
    Item(DefId, Vec<Ty>),
    /// A const parameter, as its argument.
    Argument(Ty),
    Number(Const),
    /// The variant that an expression builds or a pattern matches. A struct has variant 0.
    Variant(u32),
    /// A field's position, and the struct that has it.
    Field(u32, Option<DefId>),
    /// A `*value` whose work is done by the operand's [`Adjustment::OverloadedDeref`].
    OverloadedDeref,
    /// A call of a value of this type, once adjusted.
    Call(Ty),
    /// `base[index]`: the type of the base, once adjusted, and that of the index.
    Index(Ty, Ty),
    /// A `for` loop: the type that it runs over, and that type's iterator.
    For(Ty, Ty),
    /// A `?` on a `Result` or a `ControlFlow`: the error type that it returns, and the operand's.
    Try(Ty, Ty),
    /// A binding that takes a reference to what it matches.
    ByRef,
}

impl NodeInfo {
    pub fn has_overloaded_deref(&self) -> bool {
        self.adjustments.contains(&Adjustment::OverloadedDeref)
    }
}

impl TypeckResults {
    pub fn body(&self) -> &Body {
        self.item.body().expect("only an item with a body is typed")
    }

    /// Whether a closure takes part of a variable whose type may have a hand-written `clone`.
    pub fn splits_variable(&self, tcx: &TyCtxt, closure: NodeId) -> bool {
        let may_be_written = |head: Head| {
            head.is_local_adt() && head.adt().is_some_and(|def| !tcx.derives(def, "Clone"))
        };
        let mut captures = self.captures[&closure].captures.iter();
        captures.any(|it| {
            it.by_value && !it.steps.is_empty() && self.vars[it.var].mentions(&may_be_written)
        })
    }
}

impl TyCtxt {
    pub fn has_body(&self, def: DefId) -> bool {
        self.item(def).body().is_some()
    }

    /// The typed body of a function or a constant. `None` if it has no body, or has errors.
    pub fn typeck(&self, def: DefId) -> Option<Rc<TypeckResults>> {
        let typed = self.queries.bodies.get(def, || {
            let item = self.item(def);
            let typed = FnCtxt::new(self, def, item.body()?).run(&item);
            (!self.has_errors()).then(|| Rc::new(typed))
        });
        typed.unwrap_or_else(|| {
            self.cycle(def);
            None
        })
    }

    /// The type behind an `impl Trait` in a return type.
    pub fn hidden_type(&self, opaque: DefId) -> Ty {
        let function = self
            .ancestors(opaque)
            .find(|def| self.def(*def).kind == DefKind::Fn);
        let typed =
            function.and_then(|function| self.with_depth_limit(function, || self.typeck(function)));
        let hidden =
            typed.and_then(|typed| typed.hidden.iter().find(|(def, _)| *def == opaque).cloned());
        hidden.map_or(Ty::ERROR, |(_, ty)| ty)
    }
}

/// What the context of an expression wants. It is a hint: only coercion enforces it.
#[derive(Clone, Copy)]
enum Expectation<'t> {
    None,
    Ty(&'t Ty),
    /// The operand of `as`, where a literal takes the target's type.
    CastTo(&'t Ty),
}

struct FnCtxt<'p> {
    tcx: &'p TyCtxt,
    owner: DefId,
    body: &'p Body,
    solver: Solver<'p>,
    nodes: IdMap<NodeId, NodeInfo>,
    vars: IdMap<VarId, Ty>,
    closures: BTreeMap<NodeId, Rc<Closure>>,
    hidden: Vec<(DefId, Ty)>,
    method_picks: BTreeMap<NodeId, Pick>,
    path_picks: BTreeMap<usize, Pick>,
    /// The literals that have no suffix, and that no cast gives a type.
    literals: BTreeSet<NodeId>,
    /// The nodes whose expected type was a hint that no coercion enforced.
    hinted: BTreeSet<NodeId>,
    /// The closures whose kind rustc may take from a bound.
    maybe_bounded: BTreeSet<NodeId>,
    adapted: Vec<Adapted>,
    /// The bindings that are only a name, each with the type that it matches.
    plain_names: Vec<(Site, VarId, Ty)>,
    /// The types of the parameters whose arguments had those very types already.
    given: Vec<Ty>,
    not_copy: Vec<(Ty, Site)>,
    not_indexed: Vec<(Ty, Site)>,
    /// What `return` gives, in the function or the closure around this point.
    output: Ty,
    labels: BTreeMap<LabelId, CoerceMany>,
    /// Whether this point is certainly never reached.
    diverges: bool,
    /// The types that `!` is coerced to, which rustc gives a fallback if it leaves them open.
    diverging: Vec<(Ty, Site)>,
    has_failed: Cell<bool>,
}

impl<'p> FnCtxt<'p> {
    fn new(tcx: &'p TyCtxt, owner: DefId, body: &'p Body) -> Self {
        let mut solver = Solver::inside(tcx, owner);
        let node = NodeInfo {
            ty: Ty::UNIT,
            adjustments: Vec::new(),
            resolution: Resolution::None,
        };
        Self {
            tcx,
            owner,
            body,
            nodes: std::iter::repeat_n(node, body.nodes).collect(),
            vars: body.vars.map(|_| solver.fresh(VarKind::Any)),
            solver,
            closures: BTreeMap::new(),
            hidden: Vec::new(),
            method_picks: BTreeMap::new(),
            path_picks: BTreeMap::new(),
            literals: BTreeSet::new(),
            hinted: BTreeSet::new(),
            maybe_bounded: BTreeSet::new(),
            adapted: Vec::new(),
            plain_names: Vec::new(),
            given: Vec::new(),
            not_copy: Vec::new(),
            not_indexed: Vec::new(),
            output: Ty::UNIT,
            labels: BTreeMap::new(),
            diverges: false,
            diverging: Vec::new(),
            has_failed: Cell::new(false),
        }
    }

    fn run(mut self, item: &Rc<Item>) -> TypeckResults {
        let body = self.body;
        let output = match item.kind {
            ItemKind::Fn(_) => {
                let signature = self.tcx.signature(self.owner);
                for (pat, ty) in body.params.iter().zip(&signature.inputs) {
                    let ty = self.solver.normalize(ty);
                    self.pat(pat, &ty);
                }
                self.open_opaques(&signature.output)
            }
            _ => self.tcx.type_of(self.owner),
        };
        self.output = self.solver.normalize(&output);
        self.coerced(&body.value, &self.output.clone());
        self.finish(item)
    }

    /// Replaces each `impl Trait` in the function's own return type with a variable.
    fn open_opaques(&mut self, ty: &Ty) -> Ty {
        let Head::Opaque(def) = ty.head else {
            return ty.map(|arg| self.open_opaques(arg));
        };
        if let Some((_, hidden)) = self.hidden.iter().find(|(known, _)| *known == def) {
            return hidden.clone();
        }
        let hidden = self.fresh();
        self.hidden.push((def, hidden.clone()));
        for bound in self.tcx.bounds(def).iter() {
            let bound = bound.map(|arg| {
                let opened = self.open_opaques(arg);
                self.solver.normalize(&opened)
            });
            self.solver.require_for_inference(bound);
        }
        hidden
    }

    fn finish(mut self, item: &Rc<Item>) -> TypeckResults {
        let is_evident =
            |id: &NodeId| !self.hinted.contains(id) && self.solver.is_evident(&self.nodes[*id].ty);
        let inferred_literals = self.literals.iter().filter(|id| !is_evident(id));
        let inferred_literals = inferred_literals.copied().collect();
        // After an error, types are left open, and goals fail for that reason alone.
        let has_failed = self.has_failed.get();
        for goal in self.solver.finish().into_iter().filter(|_| !has_failed) {
            let message = self.solver.explain(&goal.pred, Some(self.owner));
            self.error(goal.site, message);
        }
        for (site, var, ty) in &self.plain_names {
            self.refuse_variant_name(*site, *var, ty);
        }
        self.check_choices();
        let resolve = |ty: &mut Ty| *ty = self.solver.resolve(ty);
        for node in self.nodes.values_mut() {
            resolve(&mut node.ty);
            match &mut node.resolution {
                Resolution::Item(_, args) => args.iter_mut().for_each(resolve),
                Resolution::Argument(ty) | Resolution::Call(ty) => resolve(ty),
                Resolution::Index(a, b) | Resolution::For(a, b) | Resolution::Try(a, b) => {
                    [a, b].into_iter().for_each(resolve)
                }
                _ => {}
            }
        }
        self.vars
            .values_mut()
            .chain(self.hidden.iter_mut().map(|(_, ty)| ty))
            .chain(self.not_indexed.iter_mut().map(|(ty, _)| ty))
            .for_each(resolve);
        resolve(&mut self.output);
        for pick in self
            .method_picks
            .values_mut()
            .chain(self.path_picks.values_mut())
        {
            resolve(&mut pick.subject);
        }
        let captures = self.captures();
        self.check_call_kinds(&captures);
        let has_chosen = self.solver.has_chosen();
        TypeckResults {
            item: item.clone(),
            captures,
            nodes: self.nodes,
            vars: self.vars,
            closures: self.closures,
            hidden: self.hidden,
            output: self.output,
            method_picks: self.method_picks,
            path_picks: self.path_picks,
            unconfirmed_literals: if has_chosen {
                self.literals
            } else {
                inferred_literals
            },
            not_copy: self.not_copy,
            not_indexed: self.not_indexed,
        }
    }

    fn fresh(&mut self) -> Ty {
        self.solver.fresh(VarKind::Any)
    }

    fn show(&self, ty: &Ty) -> String {
        match self.solver.var_kind(ty) {
            Some(VarKind::Int) => "{integer}".into(),
            Some(VarKind::Float) => "{float}".into(),
            _ => self.solver.resolve(ty).display(self.tcx, Some(self.owner)),
        }
    }

    fn error(&self, site: impl Into<Site>, message: impl Into<String>) -> Ty {
        self.tcx.delay_error(self.owner, site, message);
        self.has_failed.set(true);
        Ty::ERROR
    }

    /// Reports that `ty` is not what the code at `site` needs, unless its error is known.
    fn unsuitable(&self, site: Site, ty: &Ty, problem: &str) -> Ty {
        match self.solver.shallow(ty).head {
            Head::Error => Ty::ERROR,
            Head::Var(_) if self.has_failed.get() => Ty::ERROR,
            _ if self.solver.var_kind(ty) == Some(VarKind::Any) => {
                self.error(site, "Sarek cannot infer the type here; write it out")
            }
            _ => self.error(site, format!("`{}` {problem}", self.show(ty))),
        }
    }

    fn equate(&mut self, site: Site, found: &Ty, expected: &Ty) {
        if !self.solver.unify(found, expected) {
            self.mismatch(site, found, expected);
        }
    }

    fn mismatch(&self, site: Site, found: &Ty, expected: &Ty) {
        let found = self.show(found);
        let expected = self.show(expected);
        self.error(
            site,
            format!(
                "Sarek infers `{found}` here, where `{expected}` is needed; write the types out"
            ),
        );
    }

    /// A type that the body writes.
    fn written(&mut self, ty: &ast::Type) -> Ty {
        self.solver.site = ty.site;
        self.solver.normalize(&self.tcx.lower_ty(self.owner, ty))
    }

    /// The associated type `name` of one of the library's traits, for these arguments of it.
    fn project(&mut self, site: Site, (owner, name): (&str, &str), args: impl Into<Vec<Ty>>) -> Ty {
        self.solver.site = site;
        self.solver
            .project(self.tcx.library_member(owner, name), args.into())
    }
}
