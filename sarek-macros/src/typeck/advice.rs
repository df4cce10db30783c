//! The wording of errors about a missing `impl` or member, with advice on what to write.

use super::{Head, InStd, Predicate, Solver, Ty, TyCtxt};
use crate::ids::DefId;
use crate::syntax::{Builtin, DefKind};

const IN_A_MODULE: &str =
    "an `impl` counts only if it has `#[device]` or is in a `#[device] mod`, beside its type";

impl Solver<'_> {
    /// Why a predicate does not hold, for code in `owner`.
    pub fn explain(&self, pred: &Predicate, owner: Option<DefId>) -> String {
        let required = self
            .tcx
            .def(pred.item)
            .parent
            .filter(|_| pred.value.is_some());
        let args: Vec<_> = pred.args.iter().map(|arg| self.resolve(arg)).collect();
        self.tcx
            .unimplemented(owner, required.unwrap_or(pred.item), &args)
    }
}

impl TyCtxt {
    fn unimplemented(&self, owner: Option<DefId>, required: DefId, args: &[Ty]) -> String {
        let required = self.def(required);
        let shown: Vec<_> = args.iter().map(|arg| arg.display(self, owner)).collect();
        let bound = match &shown[1..] {
            [] => required.name.to_string(),
            [inputs] if required.builtin == Some(Builtin::Call) => format!("Fn{inputs}"),
            rest => format!("{}<{}>", required.name, rest.join(", ")),
        };
        let is_users = |ty: &Ty| ty.mentions(&Head::is_local_adt);
        let advice = match required.builtin {
            _ if required.in_library && !args.iter().any(is_users) => {
                "write this another way, or write its types out".into()
            }
            Some(Builtin::Derivable) => {
                format!("a `#[derive]` counts only below `#[device]`, and {IN_A_MODULE}")
            }
            _ => IN_A_MODULE.into(),
        };
        format!(
            "`{}` does not implement `{bound}` in device code; {advice}",
            shown[0]
        )
    }

    /// The path that names a member of a trait or of an `impl`, whatever else has its name.
    pub fn qualified(&self, member: DefId) -> String {
        let member = self.def(member);
        let container = member.parent.map(|id| {
            let ty = self.type_of(id);
            match ty.head {
                _ if self.def(id).kind == DefKind::Trait => self.def(id).name.to_string(),
                Head::Adt(def) => self.def(def).name.to_string(),
                Head::Param(_) => "Type".into(),
                _ => format!("<{}>", ty.display(self, None)),
            }
        });
        format!("{}::{}", container.unwrap_or_default(), member.name)
    }

    /// What follows `ty`'s name in the message that it has no method or constant `name`.
    pub fn missing_member(&self, ty: &Ty, name: &str) -> String {
        let advice = match (ty.head, name) {
            (Head::Adt(def), "clone" | "default" | "cmp" | "partial_cmp" | "eq") if !def.in_library() => "a `#[derive]` counts only below `#[device]`".into(),
            (Head::Adt(def), _) if !def.in_library() => IN_A_MODULE.into(),
            _ if self.std_inherent(ty, name) == InStd::Stable => "Sarek lacks this part of std, so write it as a `#[device]` function".into(),
            _ => "write it as a `#[device]` function, or if it is a device trait's, call it as `Trait::method(value)`".to_owned(),
        };
        format!("has no `{name}` in device code; {advice}")
    }
}
