//! The device representation of an element: C's rules, with fields in declaration order.
//!
//! Sizes saturate, so that an absurd type meets a limit instead of wrapping.

use crate::collections::CollectVec;
use crate::ir::{Scalar, Type};

/// One scalar inside a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// Its type.
    pub ty: Scalar,
    /// Bytes from the start of the value.
    pub offset: u64,
}

fn fields(ty: &Type) -> &[Type] {
    match ty {
        Type::Tuple(fields) | Type::Named(_, fields) => fields,
        _ => &[],
    }
}

const fn round_up(size: u64, align: u64) -> u64 {
    match size.checked_next_multiple_of(align) {
        Some(size) => size,
        None => u64::MAX,
    }
}

/// The room that a value takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Its size in bytes, which is also the distance between two elements of a buffer.
    pub size: u64,
    /// Its alignment in bytes: that of its widest scalar.
    pub align: u64,
}

impl Shape {
    /// The shape of `ty`.
    pub fn of(ty: &Type) -> Self {
        match (ty, ty.scalar()) {
            (_, Some(scalar)) => Self::scalar(scalar),
            (Type::Array(element, len), _) => Self::of(element).array((*len).into()),
            _ => {
                let mut placer = Placer::new();
                for field in fields(ty) {
                    placer.place(Self::of(field));
                }
                placer.finish()
            }
        }
    }

    /// The shape of a scalar.
    pub const fn scalar(scalar: Scalar) -> Self {
        let size = scalar.size() as u64;
        Self { size, align: size }
    }

    /// The shape of an array of `len` values of this shape.
    pub const fn array(self, len: u64) -> Self {
        Self {
            size: self.size.saturating_mul(len),
            align: self.align,
        }
    }
}

/// Places the fields of a tuple, struct or enum, one after another.
#[derive(Clone, Copy, Debug)]
pub struct Placer(Shape);

impl Placer {
    /// Starts with no fields.
    pub const fn new() -> Self {
        Self(Shape { size: 0, align: 1 })
    }

    /// Adds a field, and returns its offset in bytes.
    pub const fn place(&mut self, field: Shape) -> u64 {
        let offset = round_up(self.0.size, field.align);
        self.0.size = offset.saturating_add(field.size);
        if field.align > self.0.align {
            self.0.align = field.align;
        }
        offset
    }

    /// The shape of the whole.
    pub const fn finish(self) -> Shape {
        Shape {
            size: round_up(self.0.size, self.0.align),
            align: self.0.align,
        }
    }
}

impl Default for Placer {
    fn default() -> Self {
        Self::new()
    }
}

/// The size of `ty` in bytes, which is also the distance between two elements of a buffer.
pub fn size_of(ty: &Type) -> u64 {
    Shape::of(ty).size
}

/// The offset in bytes of each field of a tuple, struct or enum.
pub fn field_offsets(fields: &[Type]) -> Vec<u64> {
    let mut placer = Placer::new();
    let offsets = fields.iter().map(|field| placer.place(Shape::of(field)));
    offsets.collect_vec()
}

/// How many [`leaves`] `ty` has, without listing them.
pub fn leaf_count(ty: &Type) -> u64 {
    match (ty, ty.scalar()) {
        (_, Some(_)) => 1,
        (Type::Array(element, len), _) => leaf_count(element).saturating_mul((*len).into()),
        _ => fields(ty)
            .iter()
            .map(leaf_count)
            .fold(0, u64::saturating_add),
    }
}

/// Every scalar inside `ty`, in declaration order.
pub fn leaves(ty: &Type) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    collect(ty, 0, &mut leaves);
    leaves
}

fn collect(ty: &Type, offset: u64, leaves: &mut Vec<Leaf>) {
    match (ty, ty.scalar()) {
        (_, Some(ty)) => leaves.push(Leaf { ty, offset }),
        (Type::Array(element, len), _) if leaf_count(element) > 0 => {
            let stride = size_of(element);
            (0..u64::from(*len)).for_each(|i| collect(element, offset + i * stride, leaves));
        }
        _ => {
            for (field, at) in fields(ty).iter().zip(field_offsets(fields(ty))) {
                collect(field, offset + at, leaves);
            }
        }
    }
}
