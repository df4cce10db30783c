//! Closure capture analysis, by the rules of Rust's 2021 edition.
//!
//! The analysis walks a closure's body, and records how it uses each place that an outer variable
//! leads to. The closure captures the outermost of those places, by value if it is `move` or moves
//! out of the place, and otherwise by reference.
//!
//! ```text
//! || { pair.0 += *r; consume(pair.1) }    borrows `pair.0` and `*r`, and takes `pair.1`
//! ```
//!
//! So `r` may be pointed elsewhere, and `pair.1` assigned again, before the closure is called.

use std::collections::BTreeMap;

use super::{Adjustment, FnCtxt, Resolution};
use crate::syntax::Site;
use crate::syntax::ast::{Closure, Expr, ExprKind, NodeId, Pat, PatKind, Stmt, VarId};
use crate::typeck::{Head, Ty};

/// The captures of each closure in a body.
pub type Captures = BTreeMap<NodeId, ClosureCaptures>;

/// What one closure captures.
pub struct ClosureCaptures {
    /// No capture's place contains another's.
    pub captures: Vec<Capture>,
    /// How a call uses the closure, which is to say whether it is `Fn`, `FnMut` or only `FnOnce`.
    pub call: UseKind,
}

pub struct Capture {
    pub var: VarId,
    /// The way from the variable to the captured place.
    pub steps: Vec<PlaceElem>,
    /// The type of the place.
    pub ty: Ty,
    pub(super) by_value: bool,
    /// The most that the closure's body does with the place.
    used: UseKind,
}

impl Capture {
    /// Whether the closure holds the place's value, and not a reference to the place.
    ///
    /// rustc reborrows a reference in more contexts than inference records, and then captures `*r`,
    /// which leaves `r` free to change. A copy of `r` is right either way, if the body only reads it.
    pub fn holds_value(&self) -> bool {
        self.by_value || self.ty.is_ref() && self.used == UseKind::Shared
    }

    /// The type of the closure's field, as rustc has it.
    pub fn field_type(&self) -> Ty {
        if self.by_value {
            self.ty.clone()
        } else {
            self.ty.clone().reference(self.used != UseKind::Shared)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PlaceElem {
    /// A field of a tuple or a struct. In an enum, field `1 + n` is the tuple of variant `n`'s fields.
    Field(usize),
    Deref,
}

/// How code uses a place. Copying from it is a shared use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UseKind {
    Shared,
    Mutable,
    Move,
}

impl UseKind {
    fn borrow(mutable: bool) -> Self {
        if mutable { Self::Mutable } else { Self::Shared }
    }
}

/// A variable, and the way from it to a place.
#[derive(Clone)]
struct UpvarPlace {
    var: VarId,
    steps: Vec<PlaceElem>,
    /// Whether the place is inside an array, a slice or an enum, where `steps` ends. Those are
    /// captured whole.
    is_inside: bool,
}

impl UpvarPlace {
    fn then(mut self, step: PlaceElem) -> Self {
        if !self.is_inside {
            self.steps.push(step);
        }
        self
    }

    fn inside(self) -> Self {
        Self {
            is_inside: true,
            ..self
        }
    }
}

impl FnCtxt<'_> {
    /// Analyses every closure of the body, once all types are known.
    pub(super) fn captures(&mut self) -> Captures {
        let mut captures = Captures::new();
        // An inner closure has a lower id, and so is ready before the closure around it.
        for (id, closure) in self.closures.clone() {
            let analysis = CaptureAnalysis {
                fcx: self,
                closures: &captures,
                uses: Vec::new(),
                not_copy: Vec::new(),
                perhaps_copy: None,
            };
            let environment = analysis.run(&closure);
            let fields = environment.captures.iter().map(Capture::field_type);
            self.solver.closure_fields.insert(id, fields.collect());
            captures.insert(id, environment);
        }
        captures
    }
}

/// The walk over one closure's body.
struct CaptureAnalysis<'a, 'p> {
    fcx: &'a mut FnCtxt<'p>,
    /// The closures that come before this closure, or inside it.
    closures: &'a Captures,
    uses: Vec<(UpvarPlace, UseKind)>,
    /// The user's types that were taken not to be `Copy`, for want of an `impl` in device code.
    not_copy: Vec<Ty>,
    /// A type that was taken not to be `Copy`, on grounds that rustc cannot be asked to confirm.
    perhaps_copy: Option<Ty>,
}

impl CaptureAnalysis<'_, '_> {
    fn run(mut self, closure: &Closure) -> ClosureCaptures {
        self.consume(&closure.body);
        let mut uses = std::mem::take(&mut self.uses);
        uses.retain(|(part, _)| closure.captures.contains(&part.var));
        for (part, used) in &mut uses {
            if let Some(at) = part.steps.iter().position(|step| *step == PlaceElem::Deref) {
                // Nothing can be moved from behind a reference, so `move` takes the reference.
                *used = UseKind::borrow(*used == UseKind::Mutable);
                if closure.is_move {
                    part.steps.truncate(at);
                }
            }
        }
        // Only a change to what the closure holds can tell a move from a copy.
        let has = |kind| uses.iter().any(|(_, used)| *used == kind);
        if has(UseKind::Move) && has(UseKind::Mutable) {
            let assumed = self.not_copy.drain(..).map(|ty| (ty, closure.body.site));
            self.fcx.not_copy.extend(assumed);
            if let Some(ty) = &self.perhaps_copy {
                let message = format!(
                    "this closure changes and consumes a value, and Sarek cannot tell whether `{}` is `Copy`; pass the value as an argument",
                    self.fcx.show(ty)
                );
                self.fcx.error(closure.body.site, message);
            }
        }
        uses.sort_by_key(|(part, _)| part.steps.len());
        let mut captures: Vec<Capture> = Vec::new();
        for (UpvarPlace { var, steps, .. }, used) in uses.clone() {
            let by_value = closure.is_move || used == UseKind::Move;
            let ty = self.type_at(var, &steps);
            // What looks like a move of a `&mut` may be a reborrow.
            let used = match ty.head {
                Head::Ref(_) => used.min(UseKind::Mutable),
                _ => used,
            };
            let contains =
                |outer: &&mut Capture| outer.var == var && steps.starts_with(&outer.steps);
            match captures.iter_mut().find(contains) {
                Some(outer) => {
                    outer.by_value |= by_value;
                    outer.used = outer.used.max(used);
                }
                None => captures.push(Capture {
                    ty,
                    var,
                    steps,
                    by_value,
                    used,
                }),
            }
        }
        for capture in captures.iter().filter(|it| it.by_value) {
            self.refuse_packed(capture, closure.body.site);
            if !closure.is_move && capture.used != UseKind::Move {
                self.refuse_doubtful_move(capture, &uses, closure.body.site);
            }
        }
        let call = captures.iter().map(|it| it.used).max();
        ClosureCaptures {
            captures,
            call: call.unwrap_or(UseKind::Shared),
        }
    }

    /// rustc takes a packed struct whole for some uses of a field, and only the field for others.
    fn refuse_packed(&mut self, capture: &Capture, site: Site) {
        for len in 0..capture.steps.len() {
            let around = self.type_at(capture.var, &capture.steps[..len]).head.adt();
            let around = around.and_then(|def| self.fcx.tcx.adt(def));
            if around.is_some_and(|adt| adt.repr.packed.is_some()) {
                let message = "this closure takes a field of a `repr(packed)` struct; put the field in a variable first";
                self.fcx.error(site, message);
            }
        }
    }

    /// The closure holds `capture` only because it seems to move a `&mut`. If rustc reborrows that
    /// instead, a copy is still right for the reference alone, as long as it is not pointed elsewhere.
    fn refuse_doubtful_move(&self, capture: &Capture, uses: &[(UpvarPlace, UseKind)], site: Site) {
        let is_repointed = uses.iter().any(|(part, used)| {
            part.var == capture.var && part.steps == capture.steps && *used == UseKind::Mutable
        });
        if is_repointed || !capture.ty.is_ref() {
            let name = &self.fcx.body.vars[capture.var].name;
            let message = format!(
                "Sarek cannot tell whether this closure takes or borrows `{name}`; write `&mut *reference` where it passes a `&mut` on, or make it a `move` closure"
            );
            self.fcx.error(site, message);
        }
    }

    fn type_at(&mut self, var: VarId, steps: &[PlaceElem]) -> Ty {
        let start = self.fcx.vars[var].clone();
        steps.iter().fold(start, |ty, step| {
            let part = match (*step, ty.head) {
                (PlaceElem::Deref, _) => ty.args().first().cloned(),
                (PlaceElem::Field(at), Head::Adt(_)) if self.variants(&ty).is_some() => {
                    Some(Ty::new(Head::Tuple, self.fields(&ty, at - 1)))
                }
                (PlaceElem::Field(at), _) => self.fields(&ty, 0).get(at).cloned(),
            };
            part.unwrap_or(Ty::ERROR)
        })
    }

    /// The types of the fields of a tuple, a struct or an enum's variant.
    fn fields(&mut self, ty: &Ty, variant: usize) -> Vec<Ty> {
        let Head::Adt(def) = ty.head else {
            return ty.args().to_vec();
        };
        let declared = self.fcx.tcx.fields(def);
        let solver = &mut self.fcx.solver;
        let field = |declared| {
            let field = solver.instantiate(declared, ty.args());
            solver.solve();
            solver.resolve(&field)
        };
        let declared = declared.get(variant).into_iter().flatten();
        declared.map(field).collect()
    }

    /// The number of variants, if `ty` is an enum.
    fn variants(&self, ty: &Ty) -> Option<usize> {
        let adt = self.fcx.tcx.adt(ty.head.adt()?)?;
        adt.is_enum.then_some(adt.variants.len())
    }

    /// The use that takes a value of type `ty` from a place.
    fn take(&mut self, ty: &Ty) -> UseKind {
        let tcx = self.fcx.tcx;
        // rustc never checks the library, whose generic code copies without saying so.
        if self.fcx.owner.in_library() {
            return UseKind::Shared;
        }
        let Some(unknown) = self.fcx.solver.copy_conditions(ty) else {
            // The answer may rest on what another closure captures, or on the bounds of a derive.
            let is_subtle = |head| match head {
                Head::Closure(_, id) => {
                    (self.closures.get(&id)).is_none_or(|it| it.call != UseKind::Move)
                }
                Head::Adt(def) => !def.in_library() && tcx.derives(def, "Copy"),
                _ => false,
            };
            if !ty.is_ref() && ty.mentions(&is_subtle) {
                self.perhaps_copy = Some(ty.clone());
            }
            return UseKind::Move;
        };
        let used = if unknown.is_empty() {
            UseKind::Shared
        } else {
            UseKind::Move
        };
        // Every `impl` of a type that a body declares is in that body, unless a derive writes it.
        let is_all_seen = |def| tcx.is_block_local(def);
        let may_be_copy = |ty: &Ty| !ty.head.adt().is_some_and(is_all_seen);
        self.not_copy
            .extend(unknown.into_iter().filter(may_be_copy));
        used
    }

    /// What `expr` names before it is borrowed or unsized, if fields and references lead there
    /// from a variable.
    fn part(&self, expr: &Expr) -> Option<UpvarPlace> {
        let is_direct = !self.fcx.nodes[expr.id].has_overloaded_deref();
        self.part_before_deref(expr).filter(|_| is_direct)
    }

    /// The same, as far as the first `Deref` that `expr` is adjusted by.
    fn part_before_deref(&self, expr: &Expr) -> Option<UpvarPlace> {
        let part = match (&expr.kind, &self.fcx.nodes[expr.id].resolution) {
            (ExprKind::Var(var), _) => UpvarPlace {
                var: *var,
                steps: Vec::new(),
                is_inside: false,
            },
            (ExprKind::Field(base, _), Resolution::Field(at, _)) => {
                self.part(base)?.then(PlaceElem::Field(*at as usize))
            }
            (ExprKind::Deref(pointer), _) => self.part(pointer)?.then(PlaceElem::Deref),
            _ => return None,
        };
        Some(self.peeled(expr.id, part))
    }

    /// The place behind the references that an expression or a pattern sees through.
    fn peeled(&self, id: NodeId, part: UpvarPlace) -> UpvarPlace {
        let steps = self.fcx.nodes[id].adjustments.iter();
        let derefs = steps.take_while(|step| **step == Adjustment::Deref);
        derefs.fold(part, |part, _| part.then(PlaceElem::Deref))
    }

    /// Walks an expression whose value is needed.
    fn consume(&mut self, expr: &Expr) {
        self.expr(expr, UseKind::Move);
    }

    /// Walks an expression that its context borrows, or with [`UseKind::Move`] takes a value from.
    fn expr(&mut self, expr: &Expr, context: UseKind) {
        let node = &self.fcx.nodes[expr.id];
        let borrow = node.adjustments.iter().find_map(|step| match step {
            Adjustment::Borrow(mutable) => Some(UseKind::borrow(*mutable)),
            _ => None,
        });
        let mut used = borrow.unwrap_or(context);
        if node.has_overloaded_deref() {
            used = UseKind::borrow(used == UseKind::Mutable);
        }
        if let Some(part) = self.part_before_deref(expr) {
            let used = match used {
                UseKind::Move => {
                    let ty = self.type_at(part.var, &part.steps);
                    self.take(&ty)
                }
                borrow => borrow,
            };
            return self.uses.push((part, used));
        }
        let borrow = UseKind::borrow(used == UseKind::Mutable);
        match &expr.kind {
            ExprKind::Field(base, _) | ExprKind::Deref(base) => self.expr(base, borrow),
            ExprKind::Index(base, index) => {
                self.expr(base, borrow);
                self.consume(index);
            }
            _ => self.value(expr),
        }
    }

    /// Walks the operands of an expression that is no place.
    fn value(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Ref(mutable, target) => self.expr(target, UseKind::borrow(*mutable)),
            ExprKind::Assign(place, value) | ExprKind::AssignOp(_, place, value) => {
                self.expr(place, UseKind::Mutable);
                self.consume(value);
            }
            ExprKind::Compare(..) | ExprKind::Panic(_) | ExprKind::Print(_) => {
                for operand in expr.children() {
                    self.expr(operand, UseKind::Shared);
                }
            }
            ExprKind::Call(callee, args) => {
                if let Resolution::Call(ty) = &self.fcx.nodes[expr.id].resolution {
                    let FnCtxt { tcx, owner, .. } = self.fcx;
                    let used = tcx.call_use(*owner, self.closures, ty);
                    self.expr(callee, used.unwrap_or(UseKind::Mutable));
                }
                for arg in args {
                    self.consume(arg);
                }
            }
            ExprKind::Method(receiver, _, args) => {
                self.receiver(receiver);
                for arg in args {
                    self.consume(arg);
                }
            }
            ExprKind::Struct(_, fields, Some(base)) => {
                for (_, value) in fields {
                    self.consume(value);
                }
                self.struct_base(base, &|name| fields.iter().any(|(own, _)| **own == *name));
            }
            ExprKind::Closure(_) => self.inner_closure(expr.id),
            ExprKind::Block(stmts, tail) => {
                for stmt in stmts {
                    self.stmt(stmt);
                }
                if let Some(tail) = tail {
                    self.consume(tail);
                }
            }
            ExprKind::Let(pat, value) => self.scrutinee(value, &[pat]),
            ExprKind::Match(value, arms) => {
                let pats: Vec<_> = arms.iter().map(|arm| &arm.pat).collect();
                self.scrutinee(value, &pats);
                for arm in arms {
                    if let Some(guard) = &arm.guard {
                        self.consume(guard);
                    }
                    self.consume(&arm.body);
                }
            }
            _ => {
                for operand in expr.children() {
                    self.consume(operand);
                }
            }
        }
    }

    /// A method call reborrows a `&mut` receiver, and does not move it.
    fn receiver(&mut self, receiver: &Expr) {
        let node = &self.fcx.nodes[receiver.id];
        match self.part(receiver) {
            Some(part) if node.adjustments.is_empty() && node.ty.is_ref() => {
                let used = UseKind::borrow(node.ty.head == Head::Ref(true));
                self.uses.push((part.then(PlaceElem::Deref), used));
            }
            _ => self.consume(receiver),
        }
    }

    /// `..base` takes the fields that are not written.
    fn struct_base(&mut self, base: &Expr, is_written: &dyn Fn(&str) -> bool) {
        let ty = self.fcx.nodes[base.id].ty.clone();
        let (Some(part), Head::Adt(def)) = (self.part(base), ty.head) else {
            return self.expr(base, UseKind::Shared);
        };
        let Some(adt) = self.fcx.tcx.adt(def) else {
            return;
        };
        let names = adt.variants.iter().flat_map(|variant| &variant.fields);
        for (at, ((name, _), field)) in names.zip(self.fields(&ty, 0)).enumerate() {
            if !is_written(name) {
                let used = self.take(&field);
                self.uses
                    .push((part.clone().then(PlaceElem::Field(at)), used));
            }
        }
    }

    /// Making a closure borrows or takes each of its captures.
    fn inner_closure(&mut self, id: NodeId) {
        let environment = self.closures.get(&id);
        for capture in environment.into_iter().flat_map(|own| &own.captures) {
            let part = UpvarPlace {
                var: capture.var,
                steps: capture.steps.clone(),
                is_inside: false,
            };
            let used = if capture.by_value {
                self.take(&capture.ty)
            } else {
                capture.used
            };
            self.uses.push((part, used));
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let local = match stmt {
            Stmt::Expr(expr) => return self.consume(expr),
            Stmt::Let(local) => local,
        };
        if let Some(init) = &local.init {
            self.scrutinee(init, &[&local.pat]);
        }
        if let Some(block) = &local.otherwise {
            self.consume(block);
        }
    }

    /// Matching uses only the parts of a place that the patterns test or bind.
    fn scrutinee(&mut self, value: &Expr, pats: &[&Pat]) {
        let is_converted = !self.fcx.nodes[value.id].adjustments.is_empty();
        match self.part(value).filter(|_| !is_converted) {
            Some(part) => {
                for pat in pats {
                    self.pat(pat, part.clone());
                }
            }
            None => self.expr(
                value,
                UseKind::borrow(pats.iter().any(|pat| pat.borrows_mutably())),
            ),
        }
    }

    fn pat(&mut self, pat: &Pat, part: UpvarPlace) {
        let mut part = self.peeled(pat.id, part);
        let node = self.fcx.nodes[pat.id].clone();
        let variants = self.variants(&node.ty);
        match &pat.kind {
            PatKind::Wild | PatKind::Or(_) => {}
            PatKind::Ref(..) => part = part.then(PlaceElem::Deref),
            PatKind::Bind { var, .. } => {
                let bound = self.fcx.vars[*var].clone();
                let used = match node.resolution {
                    Resolution::ByRef => UseKind::borrow(bound.head == Head::Ref(true)),
                    _ => self.take(&bound),
                };
                self.uses.push((part.clone(), used));
            }
            PatKind::Tuple(_) | PatKind::TupleStruct(..) | PatKind::Struct(..)
                if variants.is_none_or(|count| count == 1) =>
            {
                if variants.is_some() {
                    part = part.then(PlaceElem::Field(1));
                }
                for (at, field) in self.fcx.tcx.field_patterns(pat, &node) {
                    self.pat(field, part.clone().then(PlaceElem::Field(at)));
                }
                return;
            }
            _ => {
                self.uses.push((part.clone(), UseKind::Shared));
                part = part.inside();
            }
        }
        for inner in pat.children() {
            self.pat(inner, part.clone());
        }
    }
}
