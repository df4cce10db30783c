//! Types and predicates.
//!
//! A type is a first-order term: a [`Head`] applied to arguments. `&[u8; 4]` is
//! `Ref(false)(Array(u8, Const(4)))`. So substitution and unification need no case for each kind of
//! type.

use std::rc::Rc;

use sarek_core::ir::Scalar;

use super::TyCtxt;
use super::object::ObjectFlags;
use crate::ids::DefId;
use crate::syntax::Prim;
use crate::syntax::ast::NodeId;

/// How many parts a type may have when it is written out in full. A few lines can double it many times.
pub const MAX_PARTS: usize = 2048;

/// The error for a type that has more.
pub fn too_large() -> String {
    format!("a type in device code has at most {MAX_PARTS} parts; use an array, or a loop")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Head {
    Prim(Prim),
    Str,
    Never,
    Tuple,
    /// Takes the element and the length.
    Array,
    Slice,
    /// Whether it is mutable.
    Ref(bool),
    Adt(DefId),
    /// A function used as a value.
    FnDef(DefId),
    /// A tuple struct or a variant used as a function.
    Ctor(DefId, u32),
    /// Takes its function's generic arguments, then the tuple of its inputs, then its output.
    Closure(DefId, NodeId),
    /// Takes the tuple of its inputs, then its output.
    FnPtr,
    /// `dyn Trait`. Takes the tuple of the trait's arguments after `Self`, then the bindings in order.
    Dyn(DefId, ObjectFlags),
    /// `Name = T` in a `dyn` type, for this associated type. Takes `T`.
    Binding(DefId),
    /// The value of a const argument.
    Const(i128),
    Param(u32),
    /// An associated type. Takes its trait's arguments, `Self` first.
    Projection(DefId),
    /// `impl Trait` in a return type. Takes the function's generic arguments.
    Opaque(DefId),
    /// `_`, or an argument that was left out.
    Hole,
    /// A type that inference has yet to find.
    Var(u32),
    /// The type of something whose error has been reported. It agrees with every type.
    Error,
}

impl Head {
    pub fn adt(self) -> Option<DefId> {
        match self {
            Self::Adt(def) => Some(def),
            _ => None,
        }
    }

    /// Whether it is one of the user's structs or enums.
    pub fn is_local_adt(self) -> bool {
        matches!(self, Self::Adt(def) if !def.in_library())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ty {
    pub head: Head,
    args: Option<Rc<[Ty]>>,
}

impl Ty {
    pub const BOOL: Self = Self::scalar(Scalar::Bool);
    pub const USIZE: Self = Self::leaf(Head::Prim(Prim::Usize));
    pub const UNIT: Self = Self::leaf(Head::Tuple);
    pub const NEVER: Self = Self::leaf(Head::Never);
    pub const ERROR: Self = Self::leaf(Head::Error);

    pub const fn leaf(head: Head) -> Self {
        Self { head, args: None }
    }

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::leaf(Head::Prim(Prim::Scalar(scalar)))
    }

    pub fn new(head: Head, args: impl Into<Vec<Self>>) -> Self {
        let args: Vec<_> = args.into();
        Self {
            head,
            args: (!args.is_empty()).then(|| args.into()),
        }
    }

    pub fn tuple(fields: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Head::Tuple, Vec::from_iter(fields))
    }

    pub fn array(element: Self, len: i128) -> Self {
        Self::new(Head::Array, [element, Self::leaf(Head::Const(len))])
    }

    pub fn reference(self, mutable: bool) -> Self {
        Self::new(Head::Ref(mutable), [self])
    }

    pub fn args(&self) -> &[Self] {
        match &self.args {
            Some(args) => args,
            None => &[],
        }
    }

    /// The first argument: a reference's target, or an array's or a slice's element.
    pub fn inner(&self) -> &Self {
        &self.args()[0]
    }

    pub fn prim(&self) -> Option<Prim> {
        match self.head {
            Head::Prim(prim) => Some(prim),
            _ => None,
        }
    }

    /// Whether it is `u128` or `i128`.
    pub fn is_wide(&self) -> bool {
        self.prim().is_some_and(Prim::is_wide)
    }

    pub fn is_ref(&self) -> bool {
        matches!(self.head, Head::Ref(_))
    }

    /// Whether only its bounds say what it is: a parameter, a projection or an opaque type.
    pub fn is_abstract(&self) -> bool {
        matches!(
            self.head,
            Head::Param(_) | Head::Projection(_) | Head::Opaque(_)
        )
    }

    /// The value of a const argument.
    pub fn constant(&self) -> Option<i128> {
        match self.head {
            Head::Const(value) => Some(value),
            _ => None,
        }
    }

    /// The same head, with `f` applied to each argument.
    pub fn map(&self, f: impl FnMut(&Self) -> Self) -> Self {
        let args = self.args.as_ref().map(|args| args.iter().map(f).collect());
        Self {
            head: self.head,
            args,
        }
    }

    /// Replaces each generic parameter with its argument.
    pub fn subst(&self, args: &[Self]) -> Self {
        match self.head {
            Head::Param(at) => args.get(at as usize).cloned().unwrap_or(Self::ERROR),
            _ => self.map(|arg| arg.subst(args)),
        }
    }

    /// Whether `test` holds for this type's head or for one inside it.
    pub fn mentions(&self, test: &impl Fn(Head) -> bool) -> bool {
        test(self.head) || self.args().iter().any(|arg| arg.mentions(test))
    }

    /// Whether it names any definition of the user's.
    pub fn is_local(&self) -> bool {
        use Head::{Adt, Closure, Ctor, Dyn, FnDef, Opaque, Projection};
        self.mentions(&|head| match head {
            Adt(def)
            | FnDef(def)
            | Ctor(def, _)
            | Closure(def, _)
            | Dyn(def, _)
            | Projection(def)
            | Opaque(def) => !def.in_library(),
            _ => false,
        })
    }

    /// Whether it has more than [`MAX_PARTS`], where each variable has what `bound` gives for it.
    pub fn is_too_large<'t>(&'t self, bound: &impl Fn(u32) -> Option<&'t Self>) -> bool {
        self.spend(MAX_PARTS, bound).is_none()
    }

    /// What is left of a number of parts after this type's.
    fn spend<'t>(
        &'t self,
        parts: usize,
        bound: &impl Fn(u32) -> Option<&'t Self>,
    ) -> Option<usize> {
        if let Head::Var(var) = self.head
            && let Some(ty) = bound(var)
        {
            return ty.spend(parts, bound);
        }
        let mut left = parts.checked_sub(1)?;
        for arg in self.args() {
            left = arg.spend(left, bound)?;
        }
        Some(left)
    }

    /// The type as the user would write it, given the item that it stands in.
    pub fn display(&self, tcx: &TyCtxt, owner: Option<DefId>) -> String {
        let args: Vec<_> = self
            .args()
            .iter()
            .map(|arg| arg.display(tcx, owner))
            .collect();
        let name = |def| tcx.def(def).name.to_string();
        match self.head {
            Head::Prim(prim) => prim.name().into(),
            Head::Str => "str".into(),
            Head::Never => "!".into(),
            Head::Tuple if args.len() == 1 => format!("({},)", args[0]),
            Head::Tuple => format!("({})", args.join(", ")),
            Head::Array => format!("[{}; {}]", args[0], args[1]),
            Head::Slice => format!("[{}]", args[0]),
            Head::Ref(true) => format!("&mut {}", args[0]),
            Head::Ref(false) => format!("&{}", args[0]),
            Head::Adt(def) if args.is_empty() => name(def),
            Head::Adt(def) => format!("{}<{}>", name(def), args.join(", ")),
            Head::FnDef(def) | Head::Ctor(def, _) => format!("fn {}", name(def)),
            Head::Closure(..) => "{closure}".into(),
            Head::FnPtr => format!("fn{} -> {}", args[0].replace(",)", ")"), args[1]),
            Head::Dyn(def, _) => format!("dyn {}", name(def)),
            Head::Binding(def) => format!("{} = {}", name(def), args[0]),
            Head::Const(value) => value.to_string(),
            Head::Param(at) => owner
                .and_then(|owner| Some(tcx.generics(owner).get(at as usize)?.name.to_string()))
                .unwrap_or("_".into()),
            Head::Projection(def) => format!("{}::{}", args[0], name(def)),
            Head::Opaque(_) => "impl Trait".into(),
            Head::Hole | Head::Var(_) | Head::Error => "_".into(),
        }
    }
}

/// That a trait holds for `args`, `Self` first; or that its associated type is `value` for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Predicate {
    /// The trait, or the associated type.
    pub item: DefId,
    pub args: Vec<Ty>,
    pub value: Option<Ty>,
}

impl Predicate {
    pub fn holds(item: DefId, args: impl Into<Vec<Ty>>) -> Self {
        Self {
            item,
            args: args.into(),
            value: None,
        }
    }

    /// Whether it names no type or const parameter, as in `where i64: From<u8>`.
    pub fn is_global(&self) -> bool {
        let is_param = |head| matches!(head, Head::Param(_));
        !self.args.iter().any(|arg| arg.mentions(&is_param))
    }

    pub fn map(&self, mut f: impl FnMut(&Ty) -> Ty) -> Self {
        let args = self.args.iter().map(&mut f).collect();
        Self {
            item: self.item,
            args,
            value: self.value.as_ref().map(f),
        }
    }

    pub fn subst(&self, args: &[Ty]) -> Self {
        self.map(|ty| ty.subst(args))
    }
}
