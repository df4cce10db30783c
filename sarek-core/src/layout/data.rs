//! The device representation of an element: C's rules, with fields in declaration order.
//!
//! Sizes saturate, so that an absurd type meets a limit instead of wrapping.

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

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

/// The alignment of `ty` in bytes: that of its widest scalar.
pub fn align_of(ty: &Type) -> u64 {
    match (ty, ty.scalar()) {
        (_, Some(scalar)) => scalar.size().into(),
        (Type::Array(element, _), _) => align_of(element),
        _ => fields(ty).iter().map(align_of).max().unwrap_or(1),
    }
}

/// The size of `ty` in bytes, which is also the distance between two elements of a buffer.
pub fn size_of(ty: &Type) -> u64 {
    match (ty, ty.scalar()) {
        (_, Some(scalar)) => scalar.size().into(),
        (Type::Array(element, len), _) => size_of(element).saturating_mul((*len).into()),
        _ => round_up(place(fields(ty), |_| {}), align_of(ty)),
    }
}

/// The offset in bytes of each field of a tuple, struct or enum.
pub fn field_offsets(fields: &[Type]) -> Vec<u64> {
    let mut offsets = Vec::with_capacity(fields.len());
    place(fields, |offset| offsets.push(offset));
    offsets
}

/// Reports each field's offset, and returns where the last one ends.
fn place(fields: &[Type], mut placed: impl FnMut(u64)) -> u64 {
    fields.iter().fold(0, |end, field| {
        let offset = round_up(end, align_of(field));
        placed(offset);
        offset.saturating_add(size_of(field))
    })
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
