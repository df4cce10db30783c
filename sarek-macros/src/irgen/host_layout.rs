//! `size_of` and `align_of`, which give the host's numbers and not those of the device's storage.
//!
//! Rust leaves most layouts to the compiler. So this module follows rustc's method, and
//! `expand::confirm` has rustc check each answer: a wrong one is a compile error.
//!
//! ```text
//! (u8, u32, u8)       fields sorted by alignment     8 bytes
//! Option<u32>         a tag, then the payload        8 bytes
//! Option<bool>        `None` is the unused value 2   1 byte
//! ```

use sarek_core::ir::{BinaryOp, Operand, Scalar};

use super::shape::Shape;
use super::value::Value;
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::syntax::Prim;
use crate::syntax::ast::Repr;
use crate::typeck::{AssumedLayout, Head, Ty};

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    align: u64,
    niche: Niche,
    is_inhabited: bool,
}

/// The scalar with the most bit patterns that no value has, in which an enum can keep its other variants.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Niche {
    unused: u128,
    size: u64,
}

impl Layout {
    fn scalar(size: u64, unused: u128) -> Self {
        Self {
            size,
            align: size.max(1),
            niche: Niche { unused, size },
            is_inhabited: true,
        }
    }

    /// The layout of `fields` in this order.
    fn sequence(fields: &[Self], repr: Repr) -> Self {
        let mut whole = Self::scalar(0, 0);
        for field in fields {
            let align = field.align.min(repr.packed.unwrap_or(u64::MAX));
            whole.size = whole.size.next_multiple_of(align) + field.size;
            whole.align = whole.align.max(align);
            whole.niche = whole.niche.max(field.niche);
            whole.is_inhabited &= field.is_inhabited;
        }
        whole.aligned(repr.align.unwrap_or(1))
    }

    /// The layout of a struct with these fields, or of a variant after its `tag`.
    fn record(tag: Option<Self>, fields: &[Self], repr: Repr) -> Self {
        let mut fields = fields.to_vec();
        if !repr.is_c && repr.int.is_none() {
            fields.sort_by_key(|field| field.align);
        }
        Self::sequence(&Vec::from_iter(tag.into_iter().chain(fields)), repr)
    }

    /// The layout that has room for any of `variants`.
    fn overlay(variants: &[Self]) -> Self {
        let mut whole = Self {
            is_inhabited: false,
            ..Self::scalar(0, 0)
        };
        for variant in variants {
            whole.size = whole.size.max(variant.size);
            whole.align = whole.align.max(variant.align);
            whole.is_inhabited |= variant.is_inhabited;
        }
        whole.aligned(1)
    }

    fn aligned(self, align: u64) -> Self {
        let align = align.max(self.align);
        Self {
            size: self.size.next_multiple_of(align),
            align,
            ..self
        }
    }

    /// An enum with a tag before each variant's fields.
    fn tagged(variants: &[Vec<Self>], discriminants: &[i128], repr: Repr) -> Self {
        let low = discriminants.iter().copied().min().unwrap_or(0);
        let high = discriminants.iter().copied().max().unwrap_or(0);
        let fits = |size: &u64| match size * 8 {
            bits if low < 0 => low >= -(1 << (bits - 1)) && high < 1 << (bits - 1),
            bits => high < 1 << bits,
        };
        let smallest = [1, 2, 4]
            .into_iter()
            .find(|size| fits(size) && (*size == 4 || !repr.is_c));
        let size = repr
            .int
            .map_or(smallest.unwrap_or(8), |int| u64::from(int.bits() / 8));
        let patterns = u128::MAX >> (128 - size * 8);
        let tag = Self::scalar(size, patterns - (high - low) as u128);
        let each = |tag| Vec::from_iter(variants.iter().map(|it| Self::record(tag, it, repr)));
        let whole = if repr.is_c {
            Self::sequence(&[tag, Self::overlay(&each(None))], repr)
        } else {
            Self::overlay(&each(Some(tag)))
        };
        Self {
            niche: tag.niche,
            ..whole
        }
    }

    /// An enum that keeps its tag in the largest variant's niche, if the others fit beside that.
    fn niche_filling(variants: &[Vec<Self>], repr: Repr) -> Option<Self> {
        let variants = Vec::from_iter(variants.iter().map(|it| Self::record(None, it, repr)));
        let (at, largest) = variants.iter().enumerate().max_by_key(|(_, it)| it.size)?;
        let whole = Self::overlay(&variants);
        let is_at_an_end = at == 0 || at == variants.len() - 1;
        let needed = variants.len() - usize::from(is_at_an_end);
        let unused = largest.niche.unused.checked_sub(needed as u128)?;
        let fits = |(other, variant): (usize, &Self)| {
            other == at || variant.size + largest.niche.size <= whole.size
        };
        let niche = Niche {
            unused,
            ..largest.niche
        };
        variants
            .iter()
            .enumerate()
            .all(fits)
            .then_some(Self { niche, ..whole })
    }
}

/// Whether Rust promises the type's size.
fn has_promised_size(ty: &Ty) -> bool {
    ty.prim().is_some() || ty.head == Head::Array && has_promised_size(ty.inner())
}

impl IrGen<'_> {
    /// `size_of`, `align_of`, or their kin that take a reference to a `value`.
    pub(super) fn layout_query(
        &mut self,
        name: &str,
        ty: &Ty,
        value: Option<&Value>,
    ) -> Flow<Operand> {
        let (element, slice) = match (ty.head, value) {
            (Head::Slice, Some(value)) => (ty.inner().clone(), Some(self.pointee(value))),
            (Head::Str, Some(value)) => (Ty::scalar(Scalar::U8), Some(self.text_bytes(value))),
            _ => (ty.clone(), None),
        };
        let Layout { size, align, .. } = self.layout(&element, 0)?;
        let wants_size = name.starts_with("size");
        if !(wants_size && has_promised_size(&element)) {
            let assumed = AssumedLayout {
                ty: element,
                size,
                align,
                site: self.site(),
            };
            self.tcx.queries.assumed_layouts.borrow_mut().push(assumed);
        }
        Ok(match slice {
            _ if !wants_size => align.into(),
            Some(slice) => {
                let len = self.len(&slice)?;
                self.b.binary(BinaryOp::Mul, len, size)
            }
            None => size.into(),
        })
    }

    fn layout(&mut self, ty: &Ty, depth: usize) -> Flow<Layout> {
        self.check_depth(depth)?;
        Ok(match (ty.head, self.counted(|cx| cx.shape(ty))?) {
            (Head::Prim(Prim::Char), _) => Layout::scalar(4, (1 << 32) - 0x11_0000),
            _ if *ty == Ty::BOOL => Layout::scalar(1, 254),
            (Head::Prim(prim), _) => Layout::scalar(u64::from(prim.bits() / 8), 0),
            (Head::FnPtr, _) => Layout::scalar(8, 1),
            (Head::Ref(_), _) => {
                let words = 1 + u64::from(matches!(
                    ty.inner().head,
                    Head::Slice | Head::Str | Head::Dyn(..)
                ));
                Layout {
                    size: 8 * words,
                    ..Layout::scalar(8, 1)
                }
            }
            (Head::Never, _) => Layout::overlay(&[]),
            (_, Shape::Array(element, len)) => {
                let element = self.layout(&element, depth + 1)?;
                let whole = if len == 0 {
                    Layout::scalar(0, 0)
                } else {
                    element
                };
                let size = element.size.saturating_mul(len.into()).min(1 << 62);
                Layout {
                    size,
                    align: element.align,
                    ..whole
                }
            }
            (Head::Adt(def), Shape::Enum(variants)) => self.enum_layout(def, &variants, depth)?,
            (head, shape) => {
                let adt = head.adt().and_then(|def| self.tcx.adt(def));
                let fields = self.layouts(&shape.parts(), depth)?;
                let mut whole =
                    Layout::record(None, &fields, adt.map(|it| it.repr).unwrap_or_default());
                if self.is_library_type(ty, "NonZero") {
                    whole = Layout::scalar(whole.size, 1);
                } else if self.is_library_type(ty, "Cell") {
                    whole.niche = Niche::default();
                }
                whole
            }
        })
    }

    fn layouts(&mut self, fields: &[Ty], depth: usize) -> Flow<Vec<Layout>> {
        fields
            .iter()
            .map(|field| self.layout(field, depth + 1))
            .collect()
    }

    fn enum_layout(&mut self, def: DefId, declared: &[Ty], depth: usize) -> Flow<Layout> {
        let repr = self.tcx.adt(def).ok_or(Failed)?.repr;
        let is_fixed = repr.is_c || repr.int.is_some();
        let (mut variants, mut discriminants) = (Vec::new(), Vec::new());
        for (at, fields) in declared.iter().enumerate() {
            let fields = self.layouts(fields.args(), depth)?;
            let alone = Layout::record(None, &fields, Repr::default());
            // A variant that has no value and takes no room is left out.
            if is_fixed || alone.is_inhabited || alone.size > 0 {
                let discriminant = self.known_discriminant(def, at)?.constant();
                discriminants.push(discriminant.ok_or(Failed)?.int());
                variants.push(fields);
            }
        }
        let tagged = Layout::tagged(&variants, &discriminants, repr);
        Ok(match &variants[..] {
            [] => Layout::overlay(&[]),
            _ if is_fixed => tagged,
            [only] => Layout::record(None, only, repr),
            _ => Layout::niche_filling(&variants, repr)
                .filter(|it| (it.size, tagged.niche.unused) < (tagged.size, it.niche.unused))
                .unwrap_or(tagged),
        })
    }
}
