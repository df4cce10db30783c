//! How a monomorphic type breaks into parts ([`Shape`]), and its `ir::Type` where it crosses
//! between host and device.

use sarek_core::ir::{self, Scalar};

use super::tile_rules::TILE_IN_MEMORY;
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::syntax::ast::{Body, ExprKind};
use crate::syntax::unsupported;
use crate::typeck::{self, Head, Ty};

/// How deeply a type may nest. A type that contains itself, which rustc refuses, ends here too.
const MAX_TYPE_DEPTH: usize = 48;

pub(super) enum Shape {
    Scalar(Scalar),
    Pointer,
    Fields(Vec<Ty>),
    /// The tuple of each variant's fields.
    Enum(Vec<Ty>),
    Array(Ty, u32),
}

impl Shape {
    /// The types of a struct's or an enum's parts, in the order of
    /// [`ValueKind::Fields`](super::ValueKind::Fields).
    pub(super) fn parts(self) -> Vec<Ty> {
        match self {
            Self::Fields(fields) => fields,
            Self::Enum(variants) => [vec![Ty::scalar(Scalar::U32)], variants].concat(),
            _ => Vec::new(),
        }
    }
}

impl IrGen<'_> {
    pub(super) fn shape(&mut self, ty: &Ty) -> Flow<Shape> {
        Ok(match ty.head {
            Head::Prim(prim) if prim.is_wide() => Shape::Fields(vec![Ty::scalar(Scalar::U64); 2]),
            Head::Prim(prim) => Shape::Scalar(prim.scalar()),
            Head::Ref(_) | Head::FnPtr => Shape::Pointer,
            Head::Tuple => Shape::Fields(ty.args().to_vec()),
            Head::Never | Head::FnDef(_) | Head::Ctor(..) => Shape::Fields(Vec::new()),
            Head::Array => Shape::Array(ty.inner().clone(), self.length(&ty.args()[1])?),
            Head::Adt(_) if self.is_tile(ty) => {
                let layout = self.tile_layout(ty.args())?;
                Shape::Array(ty.inner().clone(), layout.fragment_len())
            }
            Head::Adt(def) => {
                self.refuse_destructor(def)?;
                let variants = self.tcx.fields(def);
                let variants: Vec<_> = variants
                    .iter()
                    .map(|fields| {
                        self.normalize(Ty::new(Head::Tuple, &fields[..]).subst(ty.args()))
                    })
                    .collect();
                if self.tcx.adt(def).ok_or(Failed)?.is_enum {
                    Shape::Enum(variants)
                } else {
                    Shape::Fields(variants[0].args().to_vec())
                }
            }
            Head::Closure(def, node) => {
                let typed = self.tcx.typeck(def).ok_or(Failed)?;
                let captures = typed.captures[&node].captures.iter();
                let captured = captures.map(|capture| {
                    if capture.holds_value() {
                        self.normalize(capture.ty.subst(ty.args()))
                    } else {
                        self.normalize(capture.field_type().subst(ty.args()))
                    }
                });
                Shape::Fields(captured.collect())
            }
            Head::Error => return Err(Failed),
            _ => {
                return self.error(format!(
                    "device code cannot hold a `{}`; use a reference to it",
                    self.show(ty)
                ));
            }
        })
    }

    /// A `drop` can be empty, as when `#[cfg]` has taken out the code that wipes a key.
    pub(super) fn refuse_destructor(&mut self, adt: DefId) -> Flow<()> {
        if !self.has_destructors {
            return Ok(());
        }
        let is_empty = |body: &Body| {
            let parts = body.value.descendants();
            parts
                .iter()
                .all(|part| matches!(part.kind, ExprKind::Block(..)))
        };
        match self.tcx.destructor(adt).map(|drop| self.tcx.item(drop)) {
            Some(drop) if !drop.body().is_some_and(is_empty) => self.error(unsupported::DROP),
            _ => Ok(()),
        }
    }

    pub(super) fn length(&mut self, len: &Ty) -> Flow<u32> {
        let len = len.constant().ok_or(Failed)?;
        u32::try_from(len)
            .or_else(|_| self.error("an array in device code has fewer than 2^32 elements"))
    }

    pub(super) fn is_library_type(&self, ty: &Ty, name: &str) -> bool {
        matches!(ty.head, Head::Adt(def) if self.tcx.is_library_item(def, name))
    }

    /// What an `Atomic` holds, or for an array of them the array of that. `None` for any other type.
    pub(super) fn atomic_contents(&self, ty: &Ty) -> Option<Ty> {
        match (ty.head, ty.args()) {
            (Head::Array, [element, len]) => Some(Ty::new(
                Head::Array,
                [self.atomic_contents(element)?, len.clone()],
            )),
            _ => self
                .is_library_type(ty, "Atomic")
                .then(|| ty.inner().clone()),
        }
    }

    /// The type as it crosses between host and device, if it can.
    pub(super) fn data_type(&mut self, ty: &Ty) -> Flow<Option<ir::Type>> {
        let before = self.expressions;
        let data = self.data_type_at(ty, 0)?;
        if (self.expressions - before) as usize > typeck::MAX_PARTS {
            self.error(typeck::too_large())
        } else {
            Ok(data)
        }
    }

    fn data_type_at(&mut self, ty: &Ty, depth: usize) -> Flow<Option<ir::Type>> {
        self.check_depth(depth)?;
        if let Some(prim) = ty.prim() {
            return Ok(Some(prim.data_type()));
        }
        if self.is_tile(ty) {
            return self.error(TILE_IN_MEMORY);
        }
        if self.is_library_type(ty, "Atomic") {
            return Ok(self
                .data_type_at(ty.inner(), depth + 1)?
                .map(ir::Type::atomic));
        }
        let pointee = if ty.is_ref() { ty.inner() } else { ty };
        if matches!(pointee.head, Head::FnPtr | Head::Dyn(..)) {
            return self.error(format!(
                "Sarek must see every function that a `{}` may call, so it cannot be in a parameter; \
                 pass an enum, or an index into a table",
                self.show(pointee)
            ));
        }
        let parts = match self.shape(ty)? {
            Shape::Array(element, len) => {
                return Ok(self
                    .data_type_at(&element, depth + 1)?
                    .map(|element| ir::Type::Array(Box::new(element), len)));
            }
            shape => shape.parts(),
        };
        let parts = parts
            .iter()
            .map(|part| self.counted(|cx| cx.data_type_at(part, depth + 1)));
        let Some(parts) = parts.collect::<Flow<Option<Vec<_>>>>()? else {
            return Ok(None);
        };
        Ok(match (ty.head, &parts[..]) {
            (Head::Tuple, _) => Some(ir::Type::Tuple(parts)),
            (_, [_, _, ir::Type::Tuple(some)]) if self.is_library_type(ty, "Option") => {
                Some(ir::Type::Named(format!("Option<{}>", some[0]), parts))
            }
            (Head::Adt(def), _) => Some(ir::Type::Named(self.tcx.def(def).name.to_string(), parts)),
            _ => None,
        })
    }

    pub(super) fn check_depth(&mut self, depth: usize) -> Flow<()> {
        if depth > MAX_TYPE_DEPTH {
            self.error(format!(
                "a type in device code nests at most {MAX_TYPE_DEPTH} deep"
            ))
        } else {
            Ok(())
        }
    }

    /// Whether a value of this type holds a reference.
    pub(super) fn has_pointers(&mut self, ty: &Ty, depth: usize) -> Flow<bool> {
        self.check_depth(depth)?;
        let parts = match self.shape(ty)? {
            Shape::Pointer => return Ok(true),
            Shape::Array(element, _) => vec![element],
            shape => shape.parts(),
        };
        for part in parts {
            if self.counted(|cx| cx.has_pointers(&part, depth + 1))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
