//! Finds the item that `receiver.name(...)` or `Type::name` means.
//!
//! rustc takes the first step of dereferencing and borrowing at which a method fits, and at one
//! step prefers a bound in scope, then an inherent method, then a trait's. A macro cannot tell
//! which traits are imported, so where that would decide, the call is refused.

use super::{Adjustment, Infer};
use crate::ast::{Expr, ItemKind, Segment};
use crate::parse::skim::Kind;
use crate::resolve::{DefId, std_paths};
use crate::types::{Head, Pred, Solver, Ty, VarKind};

/// A member of a trait or of an `impl` without a trait.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Candidate {
    container: DefId,
    member: DefId,
}

/// What a candidate must be for.
#[derive(Clone, Copy)]
enum Subject<'t> {
    Receiver(&'t Ty),
    SelfType(&'t Ty),
}

/// How strongly a fitting candidate is preferred; the least wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Bound,
    Inherent,
    Prelude,
    /// A trait that may or may not be imported.
    Imported,
}

type Found = (DefId, Vec<Ty>);

impl Infer<'_> {
    /// The method and its generic arguments. Adjusts the receiver to fit.
    pub(super) fn method(&mut self, receiver: &Expr, ty: &Ty, name: &Segment) -> Option<Found> {
        let mut candidates = self.candidates(&name.name);
        candidates.retain(|candidate| matches!(&self.program.item(candidate.member).kind, ItemKind::Fn(function) if function.has_self));
        let steps = self.steps(ty);
        let subjects: Vec<_> = steps.iter().map(|(ty, _)| Subject::Receiver(ty)).collect();
        let innermost = steps
            .iter()
            .rfind(|(_, steps)| !steps.contains(&Adjustment::Unsize));
        let (at, found) = self.choose(
            &candidates,
            &subjects,
            innermost.map_or(ty, |(borrowed, _)| borrowed.inner()),
            name,
        )?;
        self.nodes[receiver.id].adjustments.extend(&steps[at].1);
        Some(found)
    }

    /// The function or constant `ty::name`, and its generic arguments.
    pub(super) fn associated(&mut self, ty: &Ty, name: &Segment) -> Option<Found> {
        let mut candidates = self.candidates(&name.name);
        candidates.retain(|candidate| self.program.def(candidate.member).kind != Kind::Alias);
        Some(
            self.choose(&candidates, &[Subject::SelfType(ty)], ty, name)?
                .1,
        )
    }

    fn candidates(&self, name: &str) -> Vec<Candidate> {
        let in_library = self.program.def(self.owner).in_library;
        let found = self
            .program
            .members_named(name)
            .into_iter()
            .map(|(container, member)| Candidate { container, member });
        // The library sees all of itself, and users see its public part.
        let visible = |candidate: &Candidate| {
            let container = self.program.def(candidate.container);
            let exported = if container.kind == Kind::Trait {
                container.clone()
            } else {
                self.program.def(candidate.member)
            };
            container.in_library == in_library || container.in_library && exported.is_public()
        };
        found.filter(visible).collect()
    }

    /// Each type that the receiver can be adjusted to, in the order that rustc tries them.
    fn steps(&mut self, ty: &Ty) -> Vec<(Ty, Vec<Adjustment>)> {
        let (mut ty, mut path, mut steps) = (self.solver.known(ty), Vec::new(), Vec::new());
        loop {
            let borrowed = |mutable| {
                (
                    ty.clone().reference(mutable),
                    [&path[..], &[Adjustment::Borrow(mutable)]].concat(),
                )
            };
            // No method takes a slice by value, though a blanket `impl` would seem to.
            steps.extend((ty.head != Head::Slice).then(|| (ty.clone(), path.clone())));
            steps.extend([borrowed(false), borrowed(true)]);
            let (next, step) = match ty.head {
                Head::Ref(_) => (self.solver.known(ty.inner()), Adjustment::Deref),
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

    /// The position of the first subject that a candidate fits, and that candidate.
    fn choose(
        &mut self,
        candidates: &[Candidate],
        subjects: &[Subject],
        shown: &Ty,
        name: &Segment,
    ) -> Option<(usize, Found)> {
        let site = name.ident.span().into();
        self.solver.site = site;
        let is_unknown = self.solver.var_kind(shown) == Some(VarKind::Any) || *shown == Ty::BROKEN;
        let mut chosen: Option<(usize, Rank, Candidate)> = None;
        for (at, subject) in subjects.iter().enumerate().filter(|_| !is_unknown) {
            let mut fitting: Vec<_> = candidates
                .iter()
                .filter_map(|candidate| Some((self.rank(*candidate, *subject)?, *candidate)))
                .collect();
            fitting.sort_by_key(|(rank, _)| *rank);
            for (rank, candidate) in fitting {
                match chosen {
                    None => chosen = Some((at, rank, candidate)),
                    Some((_, _, first)) if first == candidate => {}
                    Some((step, first_rank, first)) => {
                        let rivals =
                            step == at && (first_rank == rank || first_rank == Rank::Prelude);
                        if rivals || !self.is_certain(first_rank, first) {
                            let message = format!(
                                "Sarek cannot tell which `{0}` this is; name it as `Trait::{0}` or `Type::{0}`, or rename one",
                                name.name
                            );
                            self.program.error(site, message);
                            return None;
                        }
                    }
                }
            }
            if chosen.is_some_and(|(_, rank, candidate)| self.is_certain(rank, candidate)) {
                break;
            }
        }
        let Some((at, _, candidate)) = chosen else {
            self.unsuitable(
                site,
                shown,
                &self
                    .program
                    .missing_member(&self.solver.resolve(shown), &name.name),
            );
            return None;
        };
        let inherited = fit(&mut self.solver, candidate, subjects[at])?;
        Some((
            at,
            (
                candidate.member,
                self.item_arguments(candidate.member, inherited, name),
            ),
        ))
    }

    /// Whether rustc certainly sees the candidate from here.
    fn is_certain(&self, rank: Rank, candidate: Candidate) -> bool {
        let (member, here) = (
            self.program.def(candidate.member),
            self.program.def(self.owner),
        );
        match rank {
            Rank::Bound | Rank::Prelude => true,
            Rank::Inherent => member.is_public() || member.unit == here.unit || here.in_library,
            Rank::Imported => member.unit == here.unit || here.in_library,
        }
    }

    /// `None` if the candidate does not fit.
    fn rank(&mut self, candidate: Candidate, subject: Subject) -> Option<Rank> {
        let container = self.program.def(candidate.container);
        let mut is_bound = false;
        let fits = self.solver.may_hold(|solver| {
            fit(solver, candidate, subject).is_some_and(|args| {
                if container.kind == Kind::Trait
                    && matches!(
                        solver.shallow(&args[0]).head,
                        Head::Param(_) | Head::Assoc(_) | Head::Opaque(_)
                    )
                {
                    is_bound = solver
                        .bounds_on(&args[0])
                        .iter()
                        .any(|bound| bound.item == candidate.container);
                }
                true
            })
        });
        fits.then(|| match container.kind {
            Kind::Impl => Rank::Inherent,
            _ if is_bound => Rank::Bound,
            _ if container.in_library && std_paths::in_prelude(&container.name).is_some() => {
                Rank::Prelude
            }
            _ => Rank::Imported,
        })
    }
}

/// Makes the candidate one for `subject`, and returns its container's generic arguments.
fn fit(
    solver: &mut Solver,
    Candidate { container, member }: Candidate,
    subject: Subject,
) -> Option<Vec<Ty>> {
    let program = solver.program;
    let is_trait = program.def(container).kind == Kind::Trait;
    let args = solver.fresh_arguments(container);
    let (declared, actual) = match subject {
        Subject::Receiver(ty) => (program.signature(member).inputs[0].clone(), ty),
        Subject::SelfType(ty) if is_trait => (Ty::leaf(Head::Param(0)), ty),
        Subject::SelfType(ty) => (program.type_of(container), ty),
    };
    let declared = solver.instantiate(&declared, &args);
    if !solver.unify(&declared, actual) {
        return None;
    }
    match is_trait {
        true => solver.require(Pred::holds(container, args.clone())),
        false => solver.require_predicates(container, &args),
    }
    Some(args)
}
