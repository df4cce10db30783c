//! Helpers for the [`Element`] impls of structs, tuples and enums, including those that `#[device]` writes.
//!
//! An enum is a `u32` that holds the variant's position, and then every variant's fields side by side.
//! So `Some(7u8)` is the bytes `1 0 0 0  7 0 0 0`.

use std::ops::Range;

use sarek_core::ir::{Scalar, Type};
use sarek_core::layout::{Placer, Shape};

use super::Element;

/// The type of a struct.
pub fn struct_type<const N: usize>(name: &str, fields: [Type; N]) -> Type {
    Type::Named(name.to_owned(), fields.into())
}

/// The type of an enum, given each variant's fields.
pub fn enum_type(name: &str, variants: &[&[Type]]) -> Type {
    let variants = variants.iter().map(|fields| Type::Tuple(fields.to_vec()));
    let fields = [Type::Scalar(Scalar::U32)].into_iter().chain(variants);
    Type::Named(name.to_owned(), fields.collect())
}

/// The shape of a struct, a tuple or one variant of an enum.
pub const fn struct_shape(fields: &[Shape]) -> Shape {
    place_all(Placer::new(), fields).finish()
}

/// The shape of an enum, given each variant's.
pub const fn enum_shape(variants: &[Shape]) -> Shape {
    place_all(after_tag(), variants).finish()
}

const fn after_tag() -> Placer {
    let mut placer = Placer::new();
    placer.place(u32::SHAPE);
    placer
}

const fn place_all(mut placer: Placer, mut fields: &[Shape]) -> Placer {
    while let [field, rest @ ..] = fields {
        placer.place(*field);
        fields = rest;
    }
    placer
}

/// Whether a struct of `size` bytes on the host is [`Element::PLAIN`], given for each field whether
/// it is plain, its shape, and its offset on the host.
pub const fn is_plain(size: usize, mut fields: &[(bool, Shape, usize)]) -> bool {
    let mut placer = Placer::new();
    let mut filled = 0;
    while let [(plain, shape, offset), rest @ ..] = fields {
        if !*plain || placer.place(*shape) != *offset as u64 {
            return false;
        }
        filled += shape.size;
        fields = rest;
    }
    filled == size as u64 && filled == placer.finish().size
}

#[inline]
fn next(placer: &mut Placer, shape: Shape) -> Range<usize> {
    let start = placer.place(shape) as usize;
    start..start + shape.size as usize
}

fn variant_bytes(variants: &[Shape], position: usize) -> Range<usize> {
    let mut placer = place_all(after_tag(), &variants[..position]);
    next(&mut placer, variants[position])
}

/// Writes fields in declaration order.
#[derive(Debug)]
pub struct Encoder<'a>(&'a mut [u8], Placer);

impl<'a> Encoder<'a> {
    /// Starts on a struct or tuple.
    #[inline]
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self(bytes, Placer::new())
    }

    /// Writes an enum's tag, and starts on the fields of the variant at `position`.
    pub fn variant(bytes: &'a mut [u8], variants: &[Shape], position: usize) -> Self {
        Encoder::new(bytes).put(&(position as u32));
        Self::new(&mut bytes[variant_bytes(variants, position)])
    }

    /// Writes the next field.
    pub fn put<T: Element>(mut self, field: &T) -> Self {
        field.encode(&mut self.0[next(&mut self.1, T::SHAPE)]);
        self
    }
}

/// Reads fields in declaration order.
#[derive(Debug)]
pub struct Decoder<'a>(&'a [u8], Placer);

impl<'a> Decoder<'a> {
    /// Starts on a struct or tuple.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes, Placer::new())
    }

    /// Reads the position of an enum's variant, and starts on that variant's fields.
    pub fn variant(bytes: &'a [u8], variants: &[Shape]) -> (usize, Self) {
        let position = (Self::new(bytes).take::<u32>() as usize).min(variants.len() - 1);
        let fields = Self::new(&bytes[variant_bytes(variants, position)]);
        (position, fields)
    }

    /// Reads the next field.
    pub fn take<T: Element>(&mut self) -> T {
        T::decode(&self.0[next(&mut self.1, T::SHAPE)])
    }
}
