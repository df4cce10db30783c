//! Selection: finds the one reason why a trait holds, and from it an associated type's value.
//!
//! As in rustc, a bound in scope wins over a built-in rule, and that over an `impl`. Several
//! `impl`s that unify with the goal are *winnowed* by evaluating their own bounds.

use crate::ids::DefId;
use crate::syntax::Builtin;
use crate::typeck::{EvalResult, Head, Predicate, Solver, Ty, VarKind};

/// Why a trait holds.
pub enum ImplSource {
    /// One of these bounds says so.
    Bound(Vec<Predicate>),
    Builtin(Builtin),
    /// This `impl`, with these generic arguments.
    Impl(DefId, Vec<Ty>),
}

pub enum SelectError {
    /// More types must be known first.
    Ambiguous,
    NoSolution,
}

impl Solver<'_> {
    /// Settles one goal, which may add others.
    pub(super) fn step(&mut self, pred: &Predicate) -> Result<(), SelectError> {
        let args: Vec<_> = pred.args.iter().map(|arg| self.resolve(arg)).collect();
        let is_broken = args
            .iter()
            .any(|arg| arg.mentions(&|head| head == Head::Error));
        let Some(value) = &pred.value else {
            return if is_broken {
                Ok(())
            } else {
                self.select(pred.item, &args).map(drop)
            };
        };
        let associated = self.tcx.def(pred.item);
        let owner = associated.parent.filter(|_| !is_broken);
        if let Some(method) = self.tcx.trait_method_of(pred.item).filter(|_| !is_broken) {
            let found = self.returned(pred.item, method, &args)?;
            return self
                .unify(value, &found)
                .then_some(())
                .ok_or(SelectError::NoSolution);
        }
        let (of_trait, own) = args.split_at(self.tcx.parent_count(pred.item));
        let found = match owner
            .map(|owner| self.select(owner, of_trait))
            .transpose()?
        {
            None => Ty::ERROR,
            Some(ImplSource::Builtin(Builtin::Class(_))) if self.var_kind(&args[0]).is_some() => {
                return Err(SelectError::Ambiguous);
            }
            Some(ImplSource::Builtin(builtin)) => {
                self.builtin_type(builtin, &associated.name, &args)
            }
            Some(ImplSource::Impl(def, impl_args)) => {
                let member = self
                    .tcx
                    .member(def, &associated.name)
                    .ok_or(SelectError::NoSolution)?;
                self.instantiate(&self.tcx.type_of(member), &[&impl_args, own].concat())
            }
            Some(ImplSource::Bound(bounds)) => {
                let fixed = bounds
                    .iter()
                    .find(|bound| bound.item == pred.item && self.unify_all(&bound.args, &args));
                let fixed = fixed.and_then(|bound| bound.value.clone());
                let rigid = Ty::new(
                    Head::Projection(pred.item),
                    args.iter().map(|arg| self.resolve(arg)).collect::<Vec<_>>(),
                );
                fixed
                    .filter(|fixed| *fixed != rigid)
                    .map_or(rigid, |fixed| self.normalize(&fixed))
            }
        };
        self.unify(value, &found)
            .then_some(())
            .ok_or(SelectError::NoSolution)
    }

    /// What an `impl Trait` in the result of a trait's method is. Like an associated type, it is the
    /// `impl`'s to decide, unless that keeps the trait's own method.
    fn returned(&mut self, opaque: DefId, method: DefId, args: &[Ty]) -> Result<Ty, SelectError> {
        /// The part of `written` that stands where `declared` has the opaque type.
        fn counterpart<'t>(opaque: DefId, declared: &Ty, written: &'t Ty) -> Option<&'t Ty> {
            if declared.head == Head::Opaque(opaque) {
                return Some(written);
            }
            let mut parts = std::iter::zip(declared.args(), written.args());
            parts.find_map(|(declared, written)| counterpart(opaque, declared, written))
        }
        let tcx = self.tcx;
        let declared = self.tcx.def(method);
        let (of_trait, own) = args.split_at(tcx.parent_count(method));
        let ImplSource::Impl(block, of_impl) =
            self.select(declared.parent.ok_or(SelectError::NoSolution)?, of_trait)?
        else {
            return Ok(self.opaque(opaque, args));
        };
        let Some(written) = tcx.member(block, &declared.name) else {
            return Ok(self.opaque(opaque, args));
        };
        let [declared, written] = [method, written].map(|function| tcx.signature(function));
        let found = counterpart(opaque, &declared.output, &written.output)
            .ok_or(SelectError::NoSolution)?;
        Ok(self.instantiate(found, &[&of_impl, own].concat()))
    }

    /// Finds the one reason why the trait holds, and binds what follows from it.
    pub fn select(&mut self, def: DefId, args: &[Ty]) -> Result<ImplSource, SelectError> {
        let builtin = self.tcx.def(def).builtin;
        if builtin == Some(Builtin::Marker) && self.in_library {
            return Ok(ImplSource::Builtin(Builtin::Marker));
        }
        if self.var_kind(&args[0]) == Some(VarKind::Any) {
            return Err(SelectError::Ambiguous);
        }
        let bounds = self.bounds_on(&args[0]);
        let mut fitting: Vec<_> = bounds
            .iter()
            .filter(|bound| {
                bound.item == def && self.probe(|solver| solver.unify_all(&bound.args, args))
            })
            .collect();
        fitting.dedup();
        match fitting[..] {
            [] => {}
            [bound] => {
                // rustc prefers the `impl`s to a bound without parameters, and lifetimes count as such.
                if bound.is_global() {
                    self.choosing(|solver| solver.unify_all(&bound.args, args));
                } else {
                    self.unify_all(&bound.args, args);
                }
                return Ok(ImplSource::Bound(bounds));
            }
            _ => return Err(SelectError::Ambiguous),
        }
        if let Some(builtin) = builtin
            && self.builtin_holds(def, builtin, args)?
        {
            return Ok(ImplSource::Builtin(builtin));
        }
        self.select_impl(def, args)
    }

    /// The bounds in scope on `ty`, and those that its own declaration promises.
    pub fn bounds_on(&mut self, ty: &Ty) -> Vec<Predicate> {
        let ty = self.resolve(ty);
        let is_about = |bound: &&Predicate| {
            bound.args[0].head == ty.head
                || matches!((ty.head, bound.args[0].head), (Head::Var(_), Head::Prim(_)))
        };
        let mut bounds: Vec<_> = self.param_env.iter().filter(is_about).cloned().collect();
        if let Head::Dyn(..) = ty.head {
            bounds.extend(self.tcx.elaborate(self.tcx.object_bounds(&ty, &ty)));
        }
        if let Head::Projection(def) | Head::Opaque(def) = ty.head {
            // `trait A where Self::X: Copy` promises the same as `type X: Copy`.
            let owner = self
                .tcx
                .def(def)
                .parent
                .filter(|_| ty.head == Head::Projection(def));
            let mut promised = owner.map_or_else(Vec::new, |owner| self.tcx.bounds(owner).to_vec());
            promised.retain(|bound| bound.args[0].head == ty.head);
            promised.extend_from_slice(&self.tcx.bounds(def));
            let promised = promised.iter().map(|bound| bound.subst(ty.args()));
            let promised = self.tcx.elaborate(promised.collect()).into_iter();
            bounds.extend(promised.filter(|bound| !self.param_env.contains(bound)));
        }
        bounds.retain(|bound| {
            matches!(ty.head, Head::Var(_))
                || self.probe(|solver| solver.unify(&bound.args[0], &ty))
        });
        bounds
    }

    /// The known `impl`s of a trait that may be for a type with this head.
    pub(super) fn impls_of(&self, def: DefId, head: Head) -> Vec<DefId> {
        let tcx = self.tcx;
        let mut impls = tcx.local_impls();
        impls.retain(|id| {
            self.sees(*id) && tcx.impl_trait_ref(*id).is_some_and(|it| it.item == def)
        });
        let library = tcx.library_impls(def).iter();
        let start = match head {
            Head::Ref(_) => Some(b'&'),
            Head::Tuple => Some(b'('),
            Head::Array | Head::Slice => Some(b'['),
            _ => None,
        };
        let may_fit =
            |id: &&DefId| tcx.may_start_with(**id, start) && tcx.may_be_for(**id, head.adt());
        impls.extend(library.filter(may_fit));
        impls
    }

    fn select_impl(&mut self, def: DefId, args: &[Ty]) -> Result<ImplSource, SelectError> {
        let tcx = self.tcx;
        let mut candidates = self.impls_of(def, self.shallow(&args[0]).head);
        candidates
            .retain(|candidate| self.probe(|solver| solver.match_impl(*candidate, args).is_some()));
        // If a blanket `impl`'s bounds fail, it is this goal that the user should hear of.
        if !matches!(candidates[..], [only] if !matches!(tcx.type_of(only).head, Head::Param(_))) {
            candidates.retain(|candidate| {
                self.may_hold(|solver| solver.use_impl(*candidate, args).is_some())
            });
        }
        if candidates.len() > 1 {
            // Coherence lets no other `impl` apply beside one that certainly does.
            let is_settled = |ty: &Ty| {
                !self
                    .resolve(ty)
                    .mentions(&|head| matches!(head, Head::Var(_)))
            };
            if args.iter().all(is_settled) {
                candidates.retain(|candidate| {
                    self.evaluate(|solver| solver.use_impl(*candidate, args).is_some())
                        == EvalResult::Yes
                });
            }
        }
        match candidates[..] {
            [] => Err(SelectError::NoSolution),
            [only] => {
                // By the orphan rule, only a goal with a user's trait or type can have an `impl`
                // outside device code.
                let is_users = Head::is_local_adt;
                let is_open = !def.in_library()
                    || args.iter().any(|arg| self.resolve(arg).mentions(&is_users));
                let own = if is_open {
                    self.choosing(|solver| solver.use_impl(only, args))
                } else {
                    self.use_impl(only, args)
                };
                Ok(ImplSource::Impl(only, own.ok_or(SelectError::NoSolution)?))
            }
            _ => Err(SelectError::Ambiguous),
        }
    }

    /// The `impl`'s generic arguments, if it is for `args`.
    fn match_impl(&mut self, def: DefId, args: &[Ty]) -> Option<Vec<Ty>> {
        let own = self.fresh_arguments(def);
        let header: Vec<_> = self
            .tcx
            .impl_trait_ref(def)?
            .args
            .iter()
            .map(|ty| self.instantiate(ty, &own))
            .collect();
        self.unify_all(&header, args).then_some(own)
    }

    fn use_impl(&mut self, def: DefId, args: &[Ty]) -> Option<Vec<Ty>> {
        let own = self.match_impl(def, args)?;
        // By the orphan rule, no `impl` outside device code can take the place of one of the library's. So
        // once rustc has accepted the code, that `impl`'s marker bounds need no proof.
        let holds = self.tcx.impl_trait_ref(def)?;
        let is_marker = self.tcx.def(holds.item).builtin == Some(Builtin::Marker);
        if self.reveal && def.in_library() && !is_marker {
            self.require_predicates(def, &own);
        } else {
            self.require_impl(def, &own);
        }
        Some(own)
    }
}
