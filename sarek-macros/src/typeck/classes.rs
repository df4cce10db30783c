//! Members of the classes of numbers.
//!
//! The library writes a method once for a whole class, as in `impl<T: Float> T`. `f16` and `bf16` belong to
//! two classes but are structs, so those bodies do not suit them. Generic code is checked against the
//! class's member, and an instance for a half calls the half's own member of that name.

use super::{Head, Predicate, Ty, TyCtxt};
use crate::ids::DefId;
use crate::syntax::{Builtin, DefKind};

impl TyCtxt {
    /// Whether `ty` is `f16` or `bf16`.
    pub fn is_half_type(&self, ty: &Ty) -> bool {
        ty.head.adt().is_some_and(|def| self.is_half(def))
    }

    /// Whether this is one of the library's `impl<T: Float> T` and their kin.
    pub fn is_for_a_class(&self, container: DefId) -> bool {
        self.def(container).kind == DefKind::Impl
            && matches!(self.type_of(container).head, Head::Param(_))
    }

    /// The member that `Float::name` means, where `class` is `Float` or one of its kin.
    pub fn class_member(&self, class: DefId, name: &str) -> Option<DefId> {
        if !matches!(self.def(class).builtin, Some(Builtin::Class(_))) {
            return None;
        }
        let own = Predicate::holds(class, vec![Ty::leaf(Head::Param(0))]);
        let implied = self.elaborate(vec![own]);
        let applies = |container: DefId| {
            self.is_for_a_class(container)
                && self.bounds(container).iter().all(|it| implied.contains(it))
        };
        let mut named = self.members_named(name).into_iter();
        Some(
            named
                .find(|(container, _)| container.in_library() && applies(*container))?
                .1,
        )
    }

    /// The half's own version of `member`, if that is a class's and `generics` are for a half.
    pub fn member_for_half(&self, member: DefId, generics: &[Ty]) -> Option<DefId> {
        let half = generics.first().filter(|ty| self.is_half_type(ty))?;
        let def = self.def(member);
        def.parent
            .filter(|it| it.in_library() && self.is_for_a_class(*it))?;
        let is_own = |container: DefId| {
            container.in_library()
                && self.def(container).kind == DefKind::Impl
                && self.type_of(container) == *half
        };
        let mut named = self.members_named(&def.name).into_iter();
        Some(named.find(|(container, _)| is_own(*container))?.1)
    }
}
