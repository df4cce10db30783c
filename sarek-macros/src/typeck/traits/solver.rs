//! The solver's state: inference variables, unification, and the worklist of goals.
//!
//! Unification is Robinson's, with an occurs check. Each binding is written to a trail, as in
//! Prolog, so that [`Solver::probe`] can try a candidate and roll it back. Normalisation is lazy: a
//! projection is replaced by a fresh variable, and a goal equates the two.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use sarek_core::ir::Scalar;

use super::select::SelectError;
use crate::ids::{DefId, UnitId};
use crate::syntax::ast::NodeId;
use crate::syntax::{Builtin, Site};
use crate::typeck::{Head, Predicate, Ty, TyCtxt};

/// How long a chain of goals may grow. Only an endless one gets this far.
const MAX_GOAL_DEPTH: u32 = 96;

/// How many goals may wait at the ends of long chains. Only chains that fork endlessly make more.
const MAX_DEEP_GOALS: usize = 2048;
const DEEP: u32 = 8;

/// What a type variable may become.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VarKind {
    Any,
    Int,
    Float,
}

/// An inference variable.
struct Variable {
    kind: VarKind,
    value: Option<Ty>,
    /// Whether the solver found the value, and no equation of the body's own.
    is_from_goal: bool,
    /// Whether it stands for an associated type, which its own goal settles.
    is_projection: bool,
}

/// Whether some goals hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EvalResult {
    /// They are proved, or wait for types that inference has yet to find, and must be proved then.
    Yes,
    /// They hold if a marker trait does, such as `Copy` for a type that does not derive it.
    Unknown,
    /// Nothing in device code proves them. An `impl` that is not device code still may.
    No,
}

/// A predicate that must hold for the code at `site`.
#[derive(Clone)]
pub struct Goal {
    pub pred: Predicate,
    pub site: Site,
    depth: u32,
}

type GoalKey = (DefId, Vec<Ty>);

enum Undo {
    Bind(u32),
    See(GoalKey),
}

pub struct Solver<'p> {
    pub tcx: &'p TyCtxt,
    /// What the item's bounds let it assume.
    pub(super) param_env: Vec<Predicate>,
    /// The item's generic parameters that are `?Sized`.
    pub(super) maybe_unsized: Vec<Ty>,
    /// The units whose items it may draw on beside the library's, or `None` for all.
    units: Option<Rc<BTreeSet<UnitId>>>,
    /// In the library, a literal may have a generic number type, and every marker trait holds.
    pub(super) in_library: bool,
    /// Once every type is known, `impl Trait` stands for the type behind it.
    pub(super) reveal: bool,
    vars: Vec<Variable>,
    /// The variables that were bound by the only known `impl` that fitted, where others may exist.
    chosen: Vec<u32>,
    /// The types of each closure's fields, once capture analysis has found them.
    pub closure_fields: BTreeMap<NodeId, Vec<Ty>>,
    /// The worklist.
    pending: Vec<Goal>,
    failed: Vec<Goal>,
    /// The marker goals that were let pass without a proof.
    unknown: Vec<Goal>,
    /// Each goal so far, with its associated type. Without it, a chain of iterator adapters costs
    /// exponential time.
    seen: BTreeMap<GoalKey, Option<Ty>>,
    /// What to undo at the end of a probe.
    trail: Vec<Undo>,
    /// The site and the depth that new goals get.
    pub site: Site,
    depth: u32,
}

impl<'p> Solver<'p> {
    /// A solver for types without generic parameters.
    pub fn concrete(tcx: &'p TyCtxt, site: Site) -> Self {
        Self {
            tcx,
            param_env: Vec::new(),
            maybe_unsized: Vec::new(),
            units: None,
            in_library: false,
            reveal: true,
            vars: Vec::new(),
            chosen: Vec::new(),
            closure_fields: BTreeMap::new(),
            pending: Vec::new(),
            failed: Vec::new(),
            unknown: Vec::new(),
            seen: BTreeMap::new(),
            trail: Vec::new(),
            site,
            depth: 0,
        }
    }

    /// A solver for the inside of `owner`.
    pub fn inside(tcx: &'p TyCtxt, owner: DefId) -> Self {
        let def = tcx.def(owner);
        let mut solver = Self {
            param_env: tcx.param_env(owner),
            maybe_unsized: tcx.maybe_unsized(owner),
            units: Some(tcx.reachable(def.unit)),
            in_library: def.in_library,
            reveal: false,
            ..Self::concrete(tcx, def.site())
        };
        // One bound may spell a type through an associated type that another one fixes.
        for at in 0..solver.param_env.len() {
            let written = solver.param_env[at].clone();
            solver.param_env[at] = solver.probe(|solver| {
                let normal = written.map(|ty| solver.normalize(ty));
                solver.solve();
                let normal = normal.map(|ty| solver.resolve(ty));
                let is_open = normal
                    .args
                    .iter()
                    .chain(&normal.value)
                    .any(|ty| ty.mentions(&|head| matches!(head, Head::Var(_))));
                if is_open { written.clone() } else { normal }
            });
        }
        solver
    }

    /// Whether it may draw on this trait or `impl`.
    pub fn sees(&self, def: DefId) -> bool {
        let def = self.tcx.def(def);
        def.in_library || (self.units.as_ref()).is_none_or(|units| units.contains(&def.unit))
    }

    pub fn fresh(&mut self, kind: VarKind) -> Ty {
        self.vars.push(Variable {
            kind,
            value: None,
            is_from_goal: false,
            is_projection: false,
        });
        Ty::leaf(Head::Var(self.vars.len() as u32 - 1))
    }

    /// A new variable for each of `def`'s generic parameters.
    pub fn fresh_arguments(&mut self, def: DefId) -> Vec<Ty> {
        (0..self.tcx.generics(def).len())
            .map(|_| self.fresh(VarKind::Any))
            .collect()
    }

    /// The type, or what it has become if it is a variable.
    pub fn shallow(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Head::Var(var) = ty.head
            && let Some(bound) = &self.vars[var as usize].value
        {
            ty = bound;
        }
        ty.clone()
    }

    /// The type, with every variable that has become something replaced.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.shallow(ty).map(|arg| self.resolve(arg))
    }

    /// Whether plain unification has settled the type, with no help from a goal or from a fallback.
    pub fn is_evident(&self, ty: &Ty) -> bool {
        let Head::Var(var) = ty.head else {
            return true;
        };
        let var = &self.vars[var as usize];
        !var.is_from_goal && var.value.as_ref().is_some_and(|ty| self.is_evident(ty))
    }

    /// Whether the type has too many parts, which is then reported at `site`.
    pub fn refuses(&self, ty: &Ty, site: Site) -> bool {
        let is_refused = ty.is_too_large(&|var| self.vars[var as usize].value.as_ref());
        if is_refused {
            self.tcx.report_overflow(site, crate::typeck::too_large());
        }
        is_refused
    }

    /// What the type may become, if it is still a variable.
    pub fn var_kind(&self, ty: &Ty) -> Option<VarKind> {
        match self.shallow(ty).head {
            Head::Var(var) => Some(self.vars[var as usize].kind),
            _ => None,
        }
    }

    /// The type, once the goals have said all that they can about its head and its shape.
    pub fn structurally_resolve(&mut self, ty: &Ty) -> Ty {
        if self.var_kind(ty).is_some() || self.has_gaps(ty) {
            self.solve();
        }
        self.shallow(ty)
    }

    /// Whether some part of the type may still become anything.
    pub fn has_gaps(&self, ty: &Ty) -> bool {
        self.var_kind(ty) == Some(VarKind::Any)
            || self.shallow(ty).args().iter().any(|arg| self.has_gaps(arg))
    }

    /// Makes two types equal, or changes nothing.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        self.unify_all(std::slice::from_ref(a), std::slice::from_ref(b))
    }

    pub fn unify_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        let mark = self.trail.len();
        let equal = self.equate_all(a, b);
        if !equal {
            self.undo(mark);
        }
        equal
    }

    fn equate_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.equate(a, b))
    }

    fn equate(&mut self, a: &Ty, b: &Ty) -> bool {
        let a = self.shallow(a);
        let b = self.shallow(b);
        match (a.head, b.head) {
            (Head::Var(x), Head::Var(y)) if x == y => true,
            // The later variable points to the earlier, which keeps chains short.
            (Head::Var(x), Head::Var(y)) if x < y => self.bind(y, &a) || self.bind(x, &b),
            (Head::Var(x), Head::Var(y)) => self.bind(x, &b) || self.bind(y, &a),
            (Head::Var(var), _) => self.bind(var, &b),
            (_, Head::Var(var)) => self.bind(var, &a),
            (Head::Error, _) | (_, Head::Error) => true,
            (x, y) => x == y && self.equate_all(a.args(), b.args()),
        }
    }

    fn bind(&mut self, var: u32, ty: &Ty) -> bool {
        let kind = self.vars[var as usize].kind;
        let fits = match (kind, ty.head) {
            (VarKind::Any, _) => !self.occurs(var, ty),
            (_, Head::Var(other)) => self.vars[other as usize].kind == kind,
            (VarKind::Int, Head::Prim(prim)) => prim.is_int(),
            (VarKind::Float, Head::Prim(prim)) => prim.scalar().is_float(),
            (_, Head::Param(_) | Head::Projection(_)) => self.in_library,
            (_, head) => head == Head::Error,
        };
        if fits {
            self.vars[var as usize].value = Some(ty.clone());
            self.vars[var as usize].is_from_goal = self.depth > 0;
            self.trail.push(Undo::Bind(var));
        }
        fits
    }

    fn occurs(&self, var: u32, ty: &Ty) -> bool {
        let ty = self.shallow(ty);
        ty.head == Head::Var(var) || ty.args().iter().any(|arg| self.occurs(var, arg))
    }

    fn undo(&mut self, mark: usize) {
        for step in self.trail.split_off(mark) {
            match step {
                Undo::Bind(var) => self.vars[var as usize].value = None,
                Undo::See(key) => drop(self.seen.remove(&key)),
            }
        }
    }

    /// Runs `apply`, which commits to one of perhaps many `impl`s, and notes whether that decides a type.
    pub(super) fn choosing<T>(&mut self, apply: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.trail.len();
        let vars = self.vars.len();
        let outcome = apply(self);
        let bound = self.trail[mark..].iter().filter_map(|step| match *step {
            Undo::Bind(var) if (var as usize) < vars => Some(var),
            _ => None,
        });
        self.chosen.extend(bound);
        outcome
    }

    /// Whether any type was inferred from the only known `impl`.
    pub fn has_chosen(&self) -> bool {
        !self.chosen.is_empty()
    }

    /// The types that were inferred so, except for associated types and the variables in `given`.
    pub fn chosen_apart_from<'t>(&'t self, given: impl Iterator<Item = &'t Ty>) -> Vec<Ty> {
        let mut chosen: BTreeSet<_> = self.chosen.iter().copied().collect();
        chosen.retain(|var| !self.vars[*var as usize].is_projection);
        let mut given: Vec<_> = given.collect();
        while let Some(ty) = given.pop() {
            given.extend(ty.args());
            if let Head::Var(var) = ty.head {
                chosen.remove(&var);
                given.extend(&self.vars[var as usize].value);
            }
        }
        let resolve = |var| self.resolve(&Ty::leaf(Head::Var(var)));
        chosen.into_iter().map(resolve).collect()
    }

    /// Runs `attempt` with no goals waiting, and then takes back all that it did.
    pub fn probe<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.trail.len();
        let vars = self.vars.len();
        let chosen = self.chosen.len();
        let goals = [&mut self.pending, &mut self.failed, &mut self.unknown].map(std::mem::take);
        let outcome = attempt(self);
        self.undo(mark);
        self.vars.truncate(vars);
        self.chosen.truncate(chosen);
        [self.pending, self.failed, self.unknown] = goals;
        outcome
    }

    /// Whether `attempt` succeeds and the goals that it adds hold. Changes nothing.
    pub fn evaluate(&mut self, attempt: impl FnOnce(&mut Self) -> bool) -> EvalResult {
        self.probe(|solver| {
            if !attempt(solver) {
                return EvalResult::No;
            }
            solver.solve();
            if !solver.failed.is_empty() {
                EvalResult::No
            } else if solver.unknown.is_empty() {
                EvalResult::Yes
            } else {
                EvalResult::Unknown
            }
        })
    }

    /// The types whose unseen `impl Copy` would make `ty` `Copy`: none if it is proved to be, and
    /// `None` if it is not.
    pub fn copy_conditions(&mut self, ty: &Ty) -> Option<Vec<Ty>> {
        self.probe(|solver| {
            solver.require(Predicate::holds(
                solver.tcx.library_item("Copy"),
                [ty.clone()],
            ));
            solver.solve();
            let unknown = solver
                .unknown
                .iter()
                .map(|goal| solver.resolve(&goal.pred.args[0]));
            solver.failed.is_empty().then(|| unknown.collect())
        })
    }

    /// Whether [`Self::evaluate`] gives anything but a no.
    pub fn may_hold(&mut self, attempt: impl FnOnce(&mut Self) -> bool) -> bool {
        self.evaluate(attempt) != EvalResult::No
    }

    /// Notes that nothing in device code decides whether `ty` implements a trait, and lets the goal pass.
    pub(super) fn note_unknown(&mut self, def: DefId, ty: &Ty) -> bool {
        self.unknown.push(Goal {
            pred: Predicate::holds(def, [ty.clone()]),
            site: self.site,
            depth: self.depth,
        });
        true
    }

    /// Replaces each hole and each associated type with a variable, which a goal will settle.
    pub fn normalize(&mut self, ty: &Ty) -> Ty {
        let ty = ty.map(|arg| self.normalize(arg));
        match ty.head {
            Head::Hole => self.fresh(VarKind::Any),
            Head::Projection(item) => self.project(item, ty.args().to_vec()),
            Head::Opaque(def) if self.tcx.trait_method_of(def).is_some() => {
                self.project(def, ty.args().to_vec())
            }
            Head::Opaque(def) => self.opaque(def, ty.args()),
            _ => ty,
        }
    }

    /// An `impl Trait` whose function's own body decides what it stands for.
    pub(super) fn opaque(&mut self, def: DefId, args: &[Ty]) -> Ty {
        if self.reveal {
            self.normalize(&self.tcx.hidden_type(def).subst(args))
        } else {
            Ty::new(Head::Opaque(def), args)
        }
    }

    /// The associated type `item` for these arguments of its trait.
    pub fn project(&mut self, item: DefId, args: Vec<Ty>) -> Ty {
        let var = self.vars.len();
        let value = self.fresh(VarKind::Any);
        self.vars[var].is_projection = true;
        self.require(Predicate {
            item,
            args,
            value: Some(value.clone()),
        });
        value
    }

    /// A type from an item's definition, for these generic arguments of it.
    pub fn instantiate(&mut self, ty: &Ty, args: &[Ty]) -> Ty {
        self.normalize(&ty.subst(args))
    }

    /// Adds the goals that using `def` with these generic arguments brings.
    pub fn require_predicates(&mut self, def: DefId, args: &[Ty]) {
        for pred in self.tcx.predicates(def) {
            let pred = pred.map(|ty| self.instantiate(ty, args));
            self.require_for_inference(pred);
        }
    }

    /// Adds a goal that rustc enforces and that decides no choice, unless it can tell inference nothing.
    pub fn require_for_inference(&mut self, pred: Predicate) {
        if self.tcx.def(pred.item).builtin != Some(Builtin::Marker) {
            self.require(pred);
        }
    }

    /// Adds the goals on which it depends whether an `impl` applies, `Sized` among them.
    pub fn require_impl(&mut self, def: DefId, args: &[Ty]) {
        let tcx = self.tcx;
        for pred in tcx.predicates(def) {
            let pred = pred.map(|ty| self.instantiate(ty, args));
            self.require(pred);
        }
        if !def.in_library() {
            let relaxed = tcx.maybe_unsized(def);
            for (param, arg) in tcx.identity_args(def).iter().zip(args) {
                if !self.is_sized(arg) && !relaxed.contains(param) {
                    self.require(Predicate::holds(tcx.library_item("Sized"), [arg.clone()]));
                }
            }
        }
    }

    pub fn require(&mut self, pred: Predicate) {
        if pred.args.iter().any(|arg| self.refuses(arg, self.site)) {
            return;
        }
        let key = (
            pred.item,
            pred.args.iter().map(|arg| self.resolve(arg)).collect(),
        );
        let goal = Goal {
            pred,
            site: self.site,
            depth: self.depth,
        };
        match (self.seen.get(&key).cloned(), &goal.pred.value) {
            (None, value) => {
                self.seen.insert(key.clone(), value.clone());
                self.trail.push(Undo::See(key));
                self.pending.push(goal);
            }
            (Some(Some(earlier)), Some(value)) if !self.unify(&earlier, value) => {
                self.failed.push(goal)
            }
            (Some(_), _) => {}
        }
    }

    /// The goals that still wait.
    pub fn pending(&self) -> impl Iterator<Item = &Predicate> {
        self.pending.iter().map(|goal| &goal.pred)
    }

    /// Works on the goals until none can make progress.
    pub fn solve(&mut self) {
        let site = self.site;
        let depth = self.depth;
        let mut progress = true;
        while std::mem::take(&mut progress) {
            let mut deep = 0;
            for goal in std::mem::take(&mut self.pending) {
                (self.site, self.depth) = (goal.site, goal.depth + 1);
                deep += usize::from(goal.depth > DEEP);
                if goal.depth >= MAX_GOAL_DEPTH || deep > MAX_DEEP_GOALS {
                    let message = format!(
                        "a trait bound in device code follows from a chain of at most \
                         {MAX_GOAL_DEPTH} others, and from {MAX_DEEP_GOALS} at once"
                    );
                    self.tcx.report_overflow(goal.site, message);
                }
                if self.tcx.has_overflowed() {
                    break;
                }
                match self.step(&goal.pred) {
                    Ok(()) => progress = true,
                    Err(SelectError::Ambiguous) => self.pending.push(goal),
                    Err(SelectError::NoSolution) => self.failed.push(goal),
                }
            }
        }
        (self.site, self.depth) = (site, depth);
    }

    /// Gives each variable that is still open Rust's default, and returns the goals that do not
    /// hold. Only code that never runs can leave a variable of no particular kind open.
    pub fn finish(&mut self) -> Vec<Goal> {
        for literals_only in [true, false] {
            self.solve();
            for var in self.vars.iter_mut().filter(|var| var.value.is_none()) {
                var.value = match var.kind {
                    VarKind::Int => Some(Ty::scalar(Scalar::I32)),
                    VarKind::Float => Some(Ty::scalar(Scalar::F64)),
                    VarKind::Any => (!literals_only).then_some(Ty::UNIT),
                };
            }
        }
        self.solve();
        if self.reveal {
            let unknown = self.unknown.iter().map(|goal| Goal {
                pred: goal.pred.map(|ty| self.resolve(ty)),
                ..goal.clone()
            });
            self.tcx.queries.unconfirmed.borrow_mut().extend(unknown);
        }
        let mut unmet = std::mem::take(&mut self.failed);
        unmet.append(&mut self.pending);
        unmet
    }
}
