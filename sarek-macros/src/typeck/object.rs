//! Trait objects: what a `dyn` type is made of, and which bounds hold for it.
//!
//! ```text
//! dyn Iterator<Item = u8> + Send    =>    Dyn(Iterator, Send)((), Binding(Item)(u8))
//! ```

use std::rc::Rc;

use super::{Head, Predicate, Ty, TyCtxt, UseKind};
use crate::db::Res;
use crate::ids::DefId;
use crate::syntax::ast::Path;
use crate::syntax::{Builtin, Site};

const AUTO_TRAITS: [&str; 2] = ["Send", "Sync"];

/// What tells `dyn` types of one trait apart, beside their arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectFlags {
    /// Which of the [`AUTO_TRAITS`] it names.
    auto_traits: [bool; 2],
    /// How a call uses it. The library's one trait stands for `Fn`, `FnMut` and `FnOnce`.
    pub call: UseKind,
}

impl TyCtxt {
    pub(super) fn lower_object(&self, owner: DefId, traits: &[Rc<Path>], site: Site) -> Ty {
        let mut auto_traits = [false; 2];
        let mut principal = None;
        for path in traits {
            let Some(def) = self.trait_named(owner, path) else {
                return Ty::ERROR;
            };
            match (AUTO_TRAITS.iter()).position(|name| self.is_library_item(def, name)) {
                Some(at) => auto_traits[at] = true,
                None => principal = Some(path),
            }
        }
        let Some(path) = principal else {
            self.error(
                site,
                "a `dyn` type in device code names a trait beside `Send` and `Sync`",
            );
            return Ty::ERROR;
        };
        let call = match self.resolve_exactly(owner, path).0 {
            Res::CallTrait { is_once: false } => UseKind::Mutable,
            Res::CallTrait { is_once: true } => UseKind::Move,
            _ => UseKind::Shared,
        };
        // A trait that can be an object has `Self` in none of its arguments.
        let bounds = self.lower_bound(owner, Ty::UNIT, path);
        let Some((holds, bindings)) = bounds.split_first() else {
            return Ty::ERROR;
        };
        let binding =
            |bound: &Predicate| Ty::new(Head::Binding(bound.item), bound.value.as_slice());
        let mut args: Vec<_> = bindings.iter().map(binding).collect();
        args.sort();
        args.insert(0, Ty::new(Head::Tuple, &holds.args[1..]));
        Ty::new(
            Head::Dyn(holds.item, ObjectFlags { auto_traits, call }),
            args,
        )
    }

    /// What the `dyn` type `object` says of a value's type, with `subject` as that type.
    pub fn object_bounds(&self, object: &Ty, subject: &Ty) -> Vec<Predicate> {
        let (Head::Dyn(def, flags), [arguments, bindings @ ..]) = (object.head, object.args())
        else {
            return Vec::new();
        };
        let itself = std::slice::from_ref(subject);
        let mut bounds = vec![Predicate::holds(def, [itself, arguments.args()].concat())];
        for holds in self.elaborate(bounds.clone()) {
            for binding in bindings {
                if let Head::Binding(item) = binding.head
                    && self.def(item).parent == Some(holds.item)
                {
                    let (args, value) = (holds.args.clone(), Some(binding.inner().clone()));
                    bounds.push(Predicate { item, args, value });
                }
            }
        }
        let named = AUTO_TRAITS.iter().zip(flags.auto_traits).filter(|it| it.1);
        bounds.extend(named.map(|(name, _)| Predicate::holds(self.library_item(name), itself)));
        bounds
    }

    /// To rustc, `fn(&u8)` and `fn(&'static u8)` are two types, which may have different `impl`s.
    /// Sarek has no lifetimes, so it refuses an `impl` whose header could tell them apart.
    pub(super) fn refuse_higher_ranked(&self, block: DefId, header: &[Ty]) {
        for ty in header.iter().filter(|_| !block.in_library()) {
            let is_callable = match ty.head {
                Head::Dyn(def, _) => self.def(def).builtin == Some(Builtin::Call),
                head => head == Head::FnPtr,
            };
            if is_callable && ty.mentions(&|head| matches!(head, Head::Ref(_) | Head::Param(_))) {
                let message = "Sarek cannot tell which lifetimes this `impl` is for; wrap the function \
                               pointer or the `dyn Fn` in a struct";
                return self.error(self.def(block).site(), message);
            }
            self.refuse_higher_ranked(block, ty.args());
        }
    }
}
