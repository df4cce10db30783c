//! Method lookup: finds the item that `receiver.name(...)` or `Type::name` means.
//!
//! This is rustc's *probing*. The receiver is adjusted in steps: by value, by autoref, by mutable
//! autoref, and then the same after each autoderef, with an array unsized last. The pick is the
//! first step at which a candidate applies. Within a step, an inherent method or a bound on a
//! generic parameter beats a trait in scope. For `a.len()` on a `[u8; 4]`:
//!
//! ```text
//! [u8; 4]   &[u8; 4]   &mut [u8; 4]   &[u8]
//! passed    passed     passed         <[u8]>::len
//! ```
//!
//! A macro sees only some of the candidates, and cannot always tell whether one is in scope. So the
//! result is a [`Pick`] with the grounds for it, and `expand::confirm` has rustc check those. Two
//! candidates that are equally likely are an error at once.

use proc_macro2::Ident;
use sarek_core::ir::Scalar;

use super::deref::MAX_DEREFS;
use super::{Adjustment, FnCtxt};
use crate::db::InScope;
use crate::ids::{DefId, ScopeId};
use crate::syntax::ast::{Expr, ItemKind, Segment};
use crate::syntax::{Builtin, Class, DefKind, unsupported};
use crate::typeck::std_names::{self, InStd};
use crate::typeck::{EvalResult, Head, ImplSource, Predicate, Solver, Ty, VarKind};

/// A choice that method lookup made, and what it rests on.
pub struct Pick {
    pub name: Ident,
    pub member: DefId,
    pub kind: PickKind,
    pub in_scope: InScope,
    /// The adjustments of each step before the chosen one.
    pub passed: Vec<Vec<Adjustment>>,
    /// The type, without references, whose inherent members compete at the chosen step.
    pub subject: Ty,
    /// Whether the subject was fully inferred by the time of the lookup.
    pub is_settled: bool,
    /// Whether the solver proved that the member's `impl` applies.
    pub is_proved: bool,
    pub inherent: Inherent,
    /// The block that the call stands in.
    pub scope: ScopeId,
}

/// What lookup knows of the subject's inherent members of the name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inherent {
    NoneKnown,
    /// One is known, and seems to be private or for other generic arguments.
    PassedOver,
    /// One is for this very type, and takes its receiver at a later step or has none. Coherence
    /// allows no second one.
    ForAnotherReceiver,
}

/// Why a member is a candidate, as rustc sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PickKind {
    /// It is in an `impl` without a trait.
    Inherent,
    /// It is in a trait that bounds a generic parameter, and so needs no import.
    Bound,
    /// It is in this trait, which must be in scope.
    Trait(DefId),
}

/// A member of a trait or of an `impl` without a trait.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Candidate {
    container: DefId,
    member: DefId,
}

/// A type that the receiver can be adjusted to, and the way there.
type Step = (Ty, Vec<Adjustment>);

/// What a candidate must be for.
#[derive(Clone, Copy)]
enum Subject<'t> {
    Receiver(&'t Ty),
    SelfType(&'t Ty),
}

/// A candidate that may apply at a step.
#[derive(Clone, Copy)]
struct ProbeMatch {
    step: usize,
    candidate: Candidate,
    kind: PickKind,
    in_scope: InScope,
    answer: EvalResult,
}

impl ProbeMatch {
    fn is_of_trait(&self) -> bool {
        matches!(self.kind, PickKind::Trait(_))
    }

    /// Whether it applies, and there is no reason to think that rustc cannot see it.
    fn is_plausible(&self) -> bool {
        self.answer == EvalResult::Yes && self.in_scope != InScope::Unlikely
    }

    /// Whether there is reason to think that rustc sees it.
    fn seems_in_scope(&self) -> bool {
        matches!(self.in_scope, InScope::Certain | InScope::Likely)
    }

    /// Whether rustc would call the choice between the two ambiguous.
    fn ties_with(&self, other: &Self) -> bool {
        self.step == other.step && self.is_of_trait() == other.is_of_trait()
    }
}

/// The result of a lookup.
pub(super) struct Found {
    pub pick: Pick,
    /// The generic arguments of the picked member.
    pub args: Vec<Ty>,
}

impl FnCtxt<'_> {
    /// Looks up a method, and adjusts the receiver to fit.
    pub(super) fn method(&mut self, receiver: &Expr, ty: &Ty, name: &Segment) -> Option<Found> {
        let mut steps = self.steps(ty, Vec::new());
        let shown = self.without_references(ty);
        let mut candidates = self.methods(&name.name, &shown);
        // To follow a `Deref` can settle a type, so it is followed only if nothing applies before it.
        let mut last = shown.clone();
        for _ in 0..MAX_DEREFS {
            if !self.has_deref(&last) || self.any_applies(&candidates, &steps, name) {
                break;
            }
            let Some((target, step)) = self.deref_step(&last) else {
                break;
            };
            // The last step is the mutable borrow of `last`.
            let mut path = steps[steps.len() - 1].1.clone();
            path.pop();
            path.push(step);
            steps.extend(self.steps(&target, path));
            last = self.without_references(&target);
            let mut more = self.methods(&name.name, &last);
            more.retain(|candidate| !candidates.contains(candidate));
            candidates.extend(more);
        }
        let subjects: Vec<_> = steps.iter().map(|(ty, _)| Subject::Receiver(ty)).collect();
        let (step, mut found) = self.choose(&candidates, &subjects, &shown, name)?;
        // No call can take an unsized value.
        let passed = steps[..step]
            .iter()
            .filter(|(ty, _)| self.solver.is_sized(ty));
        found.pick.passed = passed.map(|(_, path)| path.clone()).collect();
        self.nodes[receiver.id].adjustments.extend(&steps[step].1);
        Some(found)
    }

    /// Looks up the function or constant `ty::name`.
    pub(super) fn associated(&mut self, ty: &Ty, name: &Segment) -> Option<Found> {
        let mut candidates = self.candidates(&name.name, ty);
        candidates.retain(|candidate| self.tcx.def(candidate.member).kind != DefKind::Alias);
        let (_, found) = self.choose(&candidates, &[Subject::SelfType(ty)], ty, name)?;
        Some(found)
    }

    fn in_library(&self) -> bool {
        self.owner.in_library()
    }

    /// The members of this name that may be for `ty`, or for a reference to it.
    fn candidates(&self, name: &str, ty: &Ty) -> Vec<Candidate> {
        let adt = self.solver.shallow(ty).head.adt();
        let found = self.tcx.members_named(name).into_iter();
        // The library sees all of itself, and users see its public part.
        let is_exported = |candidate: &Candidate| {
            let container = self.tcx.def(candidate.container);
            !container.in_library
                || self.in_library()
                || match container.kind {
                    DefKind::Trait => container.is_public(),
                    _ => self.tcx.def(candidate.member).is_public(),
                }
        };
        found
            .filter(|(container, _)| self.tcx.may_be_for(*container, adt))
            .map(|(container, member)| Candidate { container, member })
            .filter(|candidate| self.solver.sees(candidate.container) && is_exported(candidate))
            .collect()
    }

    /// The candidates that take `self`.
    fn methods(&self, name: &str, ty: &Ty) -> Vec<Candidate> {
        let mut candidates = self.candidates(name, ty);
        candidates.retain(|candidate| {
            let item = self.tcx.item(candidate.member);
            matches!(&item.kind, ItemKind::Fn(function) if function.has_self)
        });
        candidates
    }

    fn any_applies(&mut self, candidates: &[Candidate], steps: &[Step], name: &Segment) -> bool {
        steps.iter().any(|(ty, _)| {
            let mut fits = candidates
                .iter()
                .filter_map(|it| self.try_fit(*it, Subject::Receiver(ty), 0, name));
            fits.any(|fit| fit.is_plausible())
        })
    }

    fn without_references(&self, ty: &Ty) -> Ty {
        match self.solver.shallow(ty) {
            ty if ty.is_ref() => self.without_references(ty.inner()),
            ty => ty,
        }
    }

    /// Each type that the receiver can be adjusted to, in the order that rustc tries them, as far as
    /// references lead. `path` has led to `ty`.
    fn steps(&mut self, ty: &Ty, mut path: Vec<Adjustment>) -> Vec<Step> {
        let mut ty = self.solver.structurally_resolve(ty);
        let mut steps = Vec::new();
        loop {
            let borrowed = |mutable| {
                (
                    ty.clone().reference(mutable),
                    [&path[..], &[Adjustment::Borrow(mutable)]].concat(),
                )
            };
            // No method takes a slice by value, though a blanket `impl` would seem to.
            let is_unsized = matches!(ty.head, Head::Slice | Head::Dyn(..));
            steps.extend((!is_unsized).then(|| (ty.clone(), path.clone())));
            steps.extend([borrowed(false), borrowed(true)]);
            let (next, step) = match ty.head {
                Head::Ref(_) => (
                    self.solver.structurally_resolve(ty.inner()),
                    Adjustment::Deref,
                ),
                Head::Array => (
                    Ty::new(Head::Slice, [ty.inner().clone()]),
                    Adjustment::Unsize,
                ),
                _ => return steps,
            };
            ty = next;
            path.push(step);
        }
    }

    /// The chosen step, and the member. `shown` is the type that an error names.
    fn choose(
        &mut self,
        candidates: &[Candidate],
        subjects: &[Subject],
        shown: &Ty,
        name: &Segment,
    ) -> Option<(usize, Found)> {
        let site = name.ident.span().into();
        self.solver.site = site;
        let is_open = self.solver.var_kind(shown) == Some(VarKind::Any) || *shown == Ty::ERROR;
        let mut fits = Vec::new();
        for (step, subject) in subjects.iter().enumerate().filter(|_| !is_open) {
            let found = candidates.iter();
            fits.extend(
                found.filter_map(|candidate| self.try_fit(*candidate, *subject, step, name)),
            );
            if fits.iter().any(ProbeMatch::is_plausible) {
                break;
            }
        }
        let chosen = match self.prefer(&mut fits) {
            Ok(Some(chosen)) => chosen,
            Ok(None) => {
                if !shown.head.is_local_adt()
                    && let Some(message) = unsupported::for_std_name(&name.name)
                {
                    self.error(site, message);
                    return None;
                }
                let problem = self
                    .tcx
                    .missing_member(&self.solver.resolve(shown), &name.name);
                self.unsuitable(site, shown, &problem);
                return None;
            }
            Err(rivals) => {
                let [first, second] = rivals.map(|rival| self.tcx.qualified(rival.member));
                let message = format!(
                    "Sarek cannot tell which `{}` this is; write the call as `{first}` or as `{second}`",
                    name.name
                );
                self.tcx.error(site, message);
                return None;
            }
        };
        let member = chosen.candidate.member;
        let subject = subjects[chosen.step];
        let (Subject::Receiver(ty) | Subject::SelfType(ty)) = subject;
        let ty = self.solver.resolve(ty);
        if self.has_doubtful_step(&chosen, subjects, &ty) {
            let message = format!(
                "Sarek cannot tell which `impl` of `{}` this is; write the call as `{}`",
                name.name,
                self.tcx.qualified(member)
            );
            self.tcx.error(site, message);
            return None;
        }
        let inherited = fit(&mut self.solver, chosen.candidate, subject)?;
        let subject = match subject {
            Subject::Receiver(ty) => self.without_references(ty),
            Subject::SelfType(ty) => ty.clone(),
        };
        let is_of_trait = chosen.is_of_trait() && !self.in_library();
        if is_of_trait && let Some(bound) = self.bound_with_unsupported(&subject, &name.name) {
            let message = format!(
                "`{bound}` has its own `{}`, which rustc may prefer and device code lacks; write the call as `{}`",
                name.name,
                self.tcx.qualified(member),
            );
            self.tcx.error(site, message);
            return None;
        }
        let pick = Pick {
            name: name.ident.clone(),
            member,
            kind: chosen.kind,
            in_scope: chosen.in_scope,
            passed: Vec::new(),
            is_settled: !ty.mentions(&|head| matches!(head, Head::Var(_))),
            is_proved: chosen.answer == EvalResult::Yes && !self.solver.may_be_callable(&ty),
            inherent: if is_of_trait {
                self.inherent(&subject, name, &fits, chosen.step)
            } else {
                Inherent::NoneKnown
            },
            scope: name.scope,
            subject,
        };
        let args = self.item_arguments(member, inherited, name);
        Some((chosen.step, Found { pick, args }))
    }

    /// Whether the picked `impl` has bounds that the solver may prove where rustc does not, while
    /// another of the user's `impl`s applies at a later step. No check could tell the two apart.
    fn has_doubtful_step(&mut self, chosen: &ProbeMatch, subjects: &[Subject], ty: &Ty) -> bool {
        let tcx = self.tcx;
        let solver = &mut self.solver;
        if !chosen.is_of_trait() || !(solver.may_be_callable(ty) || solver.has_generic_number(ty)) {
            return false;
        }
        let mut impls = subjects[chosen.step..].iter().map(|subject| {
            solver.probe(|solver| {
                let args = fit(solver, chosen.candidate, *subject)?;
                match solver.select(chosen.candidate.container, &args) {
                    Ok(ImplSource::Impl(id, _)) => Some(id),
                    _ => None,
                }
            })
        });
        let Some(picked) = impls.next().flatten().filter(|id| !id.in_library()) else {
            return false;
        };
        let is_class =
            |bound: &Predicate| matches!(tcx.def(bound.item).builtin, Some(Builtin::Class(_)));
        !tcx.bounds(picked).iter().all(is_class)
            && impls
                .flatten()
                .any(|other| other != picked && !other.in_library())
    }

    /// The fit that rustc most likely takes, or two that are equally likely.
    fn prefer(&self, fits: &mut [ProbeMatch]) -> Result<Option<ProbeMatch>, [Candidate; 2]> {
        let in_library = |fit: &ProbeMatch| fit.candidate.container.in_library();
        // The library's stand-in for a trait's method comes before that method.
        let is_declared =
            |fit: &ProbeMatch| self.tcx.def(fit.candidate.container).kind == DefKind::Trait;
        let is_deferred = |fit: &ProbeMatch| is_declared(fit) != (fit.kind == PickKind::Bound);
        // Where no import shows, a user's trait is likelier to be in scope than one such as `Hash`.
        let is_unseen_in_std = |fit: &ProbeMatch| in_library(fit) && !fit.seems_in_scope();
        fits.sort_by_key(|fit| {
            let doubts = (!fit.is_plausible(), fit.in_scope == InScope::Unlikely);
            (
                doubts,
                fit.step,
                fit.is_of_trait(),
                !fit.seems_in_scope(),
                is_deferred(fit),
                is_unseen_in_std(fit),
            )
        });
        let Some((chosen, others)) = fits.split_first() else {
            return Ok(None);
        };
        let is_rival = |other: &&ProbeMatch| {
            let is_same_method = in_library(other)
                && in_library(chosen)
                && is_declared(other) != is_declared(chosen)
                || other.is_of_trait() && other.kind == chosen.kind;
            other.ties_with(chosen)
                && other.is_plausible() == chosen.is_plausible()
                && other.seems_in_scope() == chosen.seems_in_scope()
                && is_unseen_in_std(other) == is_unseen_in_std(chosen)
                && !is_same_method
        };
        match others.iter().find(is_rival) {
            Some(rival) => Err([chosen.candidate, rival.candidate]),
            None => Ok(Some(*chosen)),
        }
    }

    fn try_fit(
        &mut self,
        candidate: Candidate,
        subject: Subject,
        step: usize,
        name: &Segment,
    ) -> Option<ProbeMatch> {
        let tcx = self.tcx;
        let owner = self.owner;
        let mut kind = None;
        let answer = self.solver.evaluate(|solver| {
            let args = fit(solver, candidate, subject);
            kind = args.and_then(|args| pick_kind(solver, owner, candidate, &args));
            kind.is_some()
        });
        let kind = kind.filter(|_| answer != EvalResult::No)?;
        let in_scope = match kind {
            _ if self.in_library() => InScope::Certain,
            PickKind::Bound => InScope::Certain,
            PickKind::Inherent => tcx.member_in_scope(owner, candidate.member),
            PickKind::Trait(id) => match tcx.trait_in_scope(owner, name.scope, id) {
                InScope::Unknown if self.yields_to_a_user(id, &name.name) => InScope::Unlikely,
                in_scope => in_scope,
            },
        };
        Some(ProbeMatch {
            step,
            candidate,
            kind,
            in_scope,
            answer,
        })
    }

    /// Whether a trait that most types have and few modules import shares `name` with a user's `impl`.
    fn yields_to_a_user(&self, id: DefId, name: &str) -> bool {
        let is_users = |it: DefId| !it.in_library() && self.tcx.def(it).kind == DefKind::Impl;
        id.in_library()
            && ["Borrow", "BorrowMut", "Hash"].contains(&&*self.tcx.def(id).name)
            && (self.tcx.members_named(name).iter())
                .any(|(it, _)| is_users(*it) && self.solver.sees(*it))
    }

    /// What is known of `ty`'s inherent members, when a trait's was chosen at `step` from `fits`.
    fn inherent(&mut self, ty: &Ty, name: &Segment, fits: &[ProbeMatch], step: usize) -> Inherent {
        let tcx = self.tcx;
        let mut known = Inherent::NoneKnown;
        for candidate in self.candidates(&name.name, ty) {
            if tcx.def(candidate.container).kind != DefKind::Impl {
                continue;
            }
            let was_passed_over = fits
                .iter()
                .any(|fit| fit.candidate == candidate && fit.step <= step);
            let applies = self
                .try_fit(candidate, Subject::SelfType(ty), 0, name)
                .is_some_and(|fit| fit.kind == PickKind::Inherent && fit.answer == EvalResult::Yes);
            if applies && !was_passed_over {
                return Inherent::ForAnotherReceiver;
            } else if tcx.type_of(candidate.container).head == ty.head {
                known = Inherent::PassedOver;
            }
        }
        known
    }

    /// A bound on the generic parameter `ty` that has a member `name` in std, but not in the library.
    fn bound_with_unsupported(&mut self, ty: &Ty, name: &str) -> Option<crate::syntax::ast::Name> {
        if !matches!(ty.head, Head::Param(_) | Head::Dyn(..)) {
            return None;
        }
        let tcx = self.tcx;
        let lacks = |bound: &Predicate| {
            let def = tcx.def(bound.item);
            def.in_library
                && std_names::member(&def.name, name) != InStd::Absent
                && tcx.members_named(name).iter().all(|(container, _)| {
                    *container != bound.item && !tcx.is_for_a_class(*container)
                })
        };
        let bounds = self.solver.bounds_on(ty);
        let bound = bounds.iter().find(|bound| lacks(bound))?;
        Some(tcx.def(bound.item).name.clone())
    }
}

/// What the candidate is to rustc, given its container's arguments. `None` if rustc has no such thing.
fn pick_kind(
    solver: &mut Solver,
    owner: DefId,
    candidate: Candidate,
    args: &[Ty],
) -> Option<PickKind> {
    let tcx = solver.tcx;
    let container = tcx.def(candidate.container);
    let is_users = !owner.in_library();
    if container.kind == DefKind::Trait {
        let ty = solver.shallow(&args[0]);
        // rustc needs the trait of an associated type's or an `impl Trait`'s bound to be in scope.
        let has_bounds = match ty.head {
            Head::Param(_) | Head::Dyn(..) => true,
            Head::Projection(_) | Head::Opaque(_) => !is_users,
            _ => false,
        };
        // The operators are supertraits of the number traits.
        let is_operator = matches!(
            container.builtin,
            Some(Builtin::Unary(_) | Builtin::Binary(_) | Builtin::Assign(_))
        );
        let is_bound = has_bounds
            && (solver
                .bounds_on(&ty)
                .iter()
                .any(|bound| bound.item == candidate.container)
                || is_operator && solver.is_primitive(&ty));
        return Some(if is_bound {
            PickKind::Bound
        } else {
            PickKind::Trait(candidate.container)
        });
    } else if !tcx.is_for_a_class(candidate.container) {
        return Some(PickKind::Inherent);
    }
    let ty = solver.shallow(&args[0]);
    let is_half = tcx.is_half_type(&ty);
    if !is_users {
        // The library sees a half's own members.
        return (!is_half).then_some(PickKind::Inherent);
    }
    // The library writes a method once for a class of numbers. To rustc it is inherent to some of
    // them, a member of one of Sarek's number traits, a member of `Ord`, or nothing.
    let name = &tcx.def(candidate.member).name;
    // rustc may know the type of a number before this solver does.
    let possible = match solver.var_kind(&ty) {
        Some(VarKind::Int) => vec![Ty::scalar(Scalar::I32), Ty::scalar(Scalar::U32)],
        Some(VarKind::Float) => vec![Ty::scalar(Scalar::F64)],
        _ => vec![ty.clone()],
    };
    if possible
        .iter()
        .any(|ty| tcx.std_inherent(ty, name) == InStd::Stable)
    {
        return Some(PickKind::Inherent);
    }
    let bounds = solver.bounds_on(&ty).into_iter().map(|bound| bound.item);
    let mut traits: Vec<_> = bounds.filter(|id| id.in_library()).collect();
    if solver.is_in_class(&ty, Class::Integer) {
        traits.push(tcx.library_item("Ord"));
    }
    if is_half {
        traits.extend(["Number", "Float"].map(|name| tcx.library_item(name)));
    }
    let has_it = |id: &DefId| std_names::member(&tcx.def(*id).name, name) == InStd::Stable;
    let declarer = traits.into_iter().find(has_it)?;
    Some(match ty.head {
        Head::Param(_) => PickKind::Bound,
        _ => PickKind::Trait(declarer),
    })
}

/// Makes the candidate one for `subject`, and returns its container's generic arguments.
fn fit(
    solver: &mut Solver,
    Candidate { container, member }: Candidate,
    subject: Subject,
) -> Option<Vec<Ty>> {
    let tcx = solver.tcx;
    let is_trait = tcx.def(container).kind == DefKind::Trait;
    let args = solver.fresh_arguments(container);
    let (declared, actual) = match subject {
        Subject::Receiver(ty) => (tcx.signature(member).inputs[0].clone(), ty),
        Subject::SelfType(ty) if is_trait => (Ty::leaf(Head::Param(0)), ty),
        Subject::SelfType(ty) => (tcx.type_of(container), ty),
    };
    let declared = solver.instantiate(&declared, &args);
    if !solver.unify(&declared, actual) {
        return None;
    }
    if is_trait {
        solver.require(Predicate::holds(container, args.clone()))
    } else {
        solver.require_impl(container, &args)
    }
    Some(args)
}
