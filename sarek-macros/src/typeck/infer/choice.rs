//! Refuses code whose meaning rests on a type that only the one known `impl` gave.
//!
//! With `impl Tr<&[u32]> for S` alone in device code, the goal `S: Tr<?T>` *chooses* `?T`. If the host
//! has a second `impl`, rustc leaves `?T` open. An equation that settles it later is harmless, since
//! inference here meets the same equation. But some syntax *adapts*: it accepts the chosen type, and
//! would give an open variable another.
//!
//! | Syntax | Accepts | Makes an open variable |
//! |---|---|---|
//! | a coercion, as in `S.g(&[x, x])` | `&[u32]` | `&[u32; 2]` |
//! | the pattern `Some(_)` | `&Option<_>` | `Option<_>` |
//! | the pattern `1` | `u8` | `i32` |
//! | `S.g() as u32`, or `x as _` | `u8` | the type on the other side |
//! | `array[S.g()]` | a range | `usize` |
//! | `Some(return)`, `S.g()?`, or a branch beside one that diverges | `u8` | `()`, before the 2024 edition |
//!
//! A literal in an expression adapts too, and rustc confirms its type. A choice is safe if such a
//! literal or an argument gives the same type. Any other is refused if the body adapts to a part of
//! the chosen type. The types are compared, not traced, which errs towards refusing.

use super::FnCtxt;
use crate::syntax::Site;
use crate::syntax::ast::Expr;
use crate::typeck::Ty;

/// A type that the syntax at `site` adapts to.
pub(super) struct Adapted {
    ty: Ty,
    site: Site,
    pub is_coercion: bool,
}

impl FnCtxt<'_> {
    pub(super) fn adapt(&mut self, ty: &Ty, site: Site) {
        self.adapted.push(Adapted {
            ty: ty.clone(),
            site,
            is_coercion: false,
        });
    }

    pub(super) fn adapt_by_coercion(&mut self, sides: [&Ty; 2], site: Site) {
        self.adapted.extend(sides.map(|ty| Adapted {
            ty: ty.clone(),
            site,
            is_coercion: true,
        }));
    }

    /// Notes a value in a pattern, where a literal cannot be wrapped for rustc to confirm.
    pub(super) fn pattern_value(&mut self, value: &Expr) {
        if self.literals.remove(&super::expr::tail(value).id) {
            self.adapt(&self.nodes[value.id].ty.clone(), value.site);
        }
    }

    /// Runs once all goals are solved, while the nodes' types still show their variables.
    pub(super) fn check_choices(&self) {
        fn contains(whole: &Ty, part: &Ty) -> bool {
            whole == part || whole.args().iter().any(|arg| contains(arg, part))
        }
        if !self.solver.has_chosen() || self.owner.in_library() || self.has_failed.get() {
            return;
        }
        let literals = self.literals.iter().map(|id| &self.nodes[*id].ty);
        let chosen = self.solver.chosen_apart_from(literals.chain(&self.given));
        let adapted = self.adapted.iter().map(|it| (&it.ty, &it.site));
        let diverging = self.diverging.iter().map(|(ty, site)| (ty, site));
        for (ty, site) in adapted.chain(diverging.filter(|(ty, _)| !self.solver.is_evident(ty))) {
            let ty = self.solver.resolve(ty);
            if chosen.iter().any(|chosen| contains(chosen, &ty)) {
                let message = format!(
                    "Sarek infers `{}` from the only `impl` in device code, and with another `impl` this would mean something else; name the trait's arguments, as in `Trait::<Type>::method(value)`",
                    self.show(&ty)
                );
                self.error(*site, message);
                return;
            }
        }
    }
}
