//! [`Element`] for the types of the standard library and of `half`.

use std::cmp::Ordering;
use std::mem::offset_of;
use std::num::{Saturating, Wrapping};

use sarek_core::ir::{Scalar, Type};
use sarek_core::layout::Shape;

use super::fields::{Decoder, Encoder, enum_shape, enum_type, is_plain, struct_shape, struct_type};
use super::{Element, decode_at, size};

macro_rules! numbers {
    ($($rust:ident $scalar:ident)*) => {$(
        // SAFETY: the scalar is this very type, which has no padding and no invalid pattern.
        unsafe impl Element for $rust {
            const SHAPE: Shape = Shape::scalar(Scalar::$scalar);
            const PLAIN: bool = true;

            fn ty() -> Type {
                Type::Scalar(Scalar::$scalar)
            }
            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_ne_bytes());
            }
            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(bytes.try_into().expect("an element gets its own size"))
            }
        }
    )*};
}

numbers!(i8 I8 i16 I16 i32 I32 i64 I64 u8 U8 u16 U16 u32 U32 u64 U64 f32 F32 f64 F64);

macro_rules! held_as {
    ($($rust:ty: $held:ty = $ty:expr, plain: $plain:expr, $to:expr, $from:expr;)*) => {$(
        // SAFETY: the type has the shape of the number that holds it, and is plain only where it
        // is that number's bits and nothing else.
        unsafe impl Element for $rust {
            const SHAPE: Shape = <$held>::SHAPE;
            const PLAIN: bool = $plain;

            fn ty() -> Type {
                $ty
            }
            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                <$held>::encode(&$to(*self), bytes);
            }
            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                $from(<$held>::decode(bytes))
            }
        }
    )*};
}

held_as! {
    bool: u8 = Type::Scalar(Scalar::Bool), plain: false, u8::from, |byte| byte != 0;
    usize: u64 = Type::Usize, plain: usize::BITS == 64, |n| n as u64, |n| n as usize;
    isize: i64 = Type::Isize, plain: isize::BITS == 64, |n| n as i64, |n| n as isize;
    char: u32 = struct_type("char", [u32::ty()]), plain: false,
        u32::from, |code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
    u128: (u64, u64) = struct_type("u128", [u64::ty(), u64::ty()]), plain: false,
        |n| (n as u64, (n >> 64) as u64), |(low, high)| u128::from(high) << 64 | u128::from(low);
    i128: u128 = struct_type("i128", [u64::ty(), u64::ty()]), plain: false,
        i128::cast_unsigned, u128::cast_signed;
    half::f16: u16 = struct_type("f16", [u16::ty()]), plain: true, Self::to_bits, Self::from_bits;
    half::bf16: u16 = struct_type("bf16", [u16::ty()]), plain: true, Self::to_bits, Self::from_bits;
    Ordering: u32 = enum_type("Ordering", &[&[], &[], &[]]), plain: false,
        |order| (order as i32 + 1) as u32, |position: u32| position.cmp(&1);
}

macro_rules! wrappers {
    ($($wrapper:ident)*) => {$(
        // SAFETY: it is `repr(transparent)`, and a struct of one field has that field's shape.
        unsafe impl<T: Element> Element for $wrapper<T> {
            const SHAPE: Shape = T::SHAPE;
            const PLAIN: bool = T::PLAIN;

            fn ty() -> Type {
                struct_type(stringify!($wrapper), [T::ty()])
            }
            fn encode(&self, bytes: &mut [u8]) {
                self.0.encode(bytes);
            }
            fn decode(bytes: &[u8]) -> Self {
                Self(T::decode(bytes))
            }
        }
    )*};
}

wrappers!(Saturating Wrapping);

// SAFETY: on both sides an array is its elements, end to end.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const SHAPE: Shape = {
        assert!(
            N as u64 <= u32::MAX as u64,
            "an array has fewer than 2^32 elements"
        );
        T::SHAPE.array(N as u64)
    };
    const PLAIN: bool = T::PLAIN;

    fn ty() -> Type {
        Type::Array(Box::new(T::ty()), N as u32)
    }
    fn encode(&self, bytes: &mut [u8]) {
        for (at, element) in self.iter().enumerate() {
            element.encode(&mut bytes[at * size::<T>()..][..size::<T>()]);
        }
    }
    fn decode(bytes: &[u8]) -> Self {
        std::array::from_fn(|at| decode_at(bytes, at))
    }
}

// SAFETY: the shape and the type list the same variants.
unsafe impl<T: Element> Element for Option<T> {
    const SHAPE: Shape = enum_shape(&option_variants::<T>());

    fn ty() -> Type {
        let inner = T::ty();
        enum_type(&format!("Option<{inner}>"), &[&[], &[inner]])
    }
    fn encode(&self, bytes: &mut [u8]) {
        let fields = Encoder::variant(bytes, &option_variants::<T>(), self.is_some().into());
        if let Some(value) = self {
            fields.put(value);
        }
    }
    fn decode(bytes: &[u8]) -> Self {
        let (position, mut fields) = Decoder::variant(bytes, &option_variants::<T>());
        (position == 1).then(|| fields.take())
    }
}

const fn option_variants<T: Element>() -> [Shape; 2] {
    [<()>::SHAPE, <(T,)>::SHAPE]
}

// SAFETY: the shape and the type list the same variants.
unsafe impl<T: Element, E: Element> Element for Result<T, E> {
    const SHAPE: Shape = enum_shape(&result_variants::<T, E>());

    fn ty() -> Type {
        enum_type("Result", &[&[T::ty()], &[E::ty()]])
    }
    fn encode(&self, bytes: &mut [u8]) {
        let fields = Encoder::variant(bytes, &result_variants::<T, E>(), self.is_err().into());
        match self {
            Ok(value) => fields.put(value),
            Err(error) => fields.put(error),
        };
    }
    fn decode(bytes: &[u8]) -> Self {
        match Decoder::variant(bytes, &result_variants::<T, E>()) {
            (0, mut fields) => Ok(fields.take()),
            (_, mut fields) => Err(fields.take()),
        }
    }
}

const fn result_variants<T: Element, E: Element>() -> [Shape; 2] {
    [<(T,)>::SHAPE, <(E,)>::SHAPE]
}

// SAFETY: it has no bytes on either side.
unsafe impl Element for () {
    const SHAPE: Shape = struct_shape(&[]);
    const PLAIN: bool = true;

    fn ty() -> Type {
        Type::Tuple(Vec::new())
    }
    fn encode(&self, _: &mut [u8]) {}
    fn decode(_: &[u8]) -> Self {}
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($done:tt)*] $name:ident $at:tt $($rest:tt)*) => {
        tuples!(@impl $($done)* $name $at);
        tuples!([$($done)* $name $at] $($rest)*);
    };
    (@impl $($name:ident $at:tt)*) => {
        // SAFETY: the shape and the type list the same fields, and rustc gives the host's offsets.
        unsafe impl<$($name: Element),*> Element for ($($name,)*) {
            const SHAPE: Shape = struct_shape(&[$($name::SHAPE),*]);
            const PLAIN: bool = is_plain(
                size_of::<Self>(),
                &[$(($name::PLAIN, $name::SHAPE, offset_of!(Self, $at))),*],
            );

            fn ty() -> Type {
                Type::Tuple(vec![$($name::ty()),*])
            }
            fn encode(&self, bytes: &mut [u8]) {
                Encoder::new(bytes)$(.put(&self.$at))*;
            }
            fn decode(bytes: &[u8]) -> Self {
                let mut fields = Decoder::new(bytes);
                ($(fields.take::<$name>(),)*)
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    #[track_caller]
    fn check<T: Element + PartialEq + Debug>(value: T, expected: &[u8]) {
        assert_eq!(T::SHAPE, Shape::of(&T::ty()));
        let mut bytes = vec![0; size::<T>()];
        value.encode(&mut bytes);
        assert_eq!(bytes, expected);
        assert_eq!(T::decode(&bytes), value);
    }

    #[test]
    fn values_follow_the_layout_rules() {
        check((), &[]);
        check(true, &[1]);
        check(-2isize, &[254, 255, 255, 255, 255, 255, 255, 255]);
        check((1u8, 2u32, 3u16), &[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]);
        check([(1u16, true), (2, false)], &[1, 0, 1, 0, 2, 0, 0, 0]);
        check(None::<u8>, &[0; 8]);
        check(Some(7u64), &[1u64, 7].map(u64::to_le_bytes).concat());
        check(Some(Some(9u8)), &[1, 0, 0, 0, 1, 0, 0, 0, 9, 0, 0, 0]);
        check(Ordering::Less, &[0, 0, 0, 0]);
        check(Ordering::Equal, &[1, 0, 0, 0]);
        check(Ordering::Greater, &[2, 0, 0, 0]);
        check(half::f16::ONE, &[0x00, 0x3c]);
        check(half::bf16::ONE, &[0x80, 0x3f]);
    }

    #[test]
    fn every_bit_pattern_decodes() {
        assert!(bool::decode(&[0xfe]));
        assert_eq!(Ordering::decode(&[0xff; 4]), Ordering::Greater);
        assert_eq!(Option::<bool>::decode(&[0xff; 8]), Some(true));
    }

    #[test]
    fn only_identical_layouts_are_plain() {
        let plain = [<[f32; 3]>::PLAIN, <(u32, f32)>::PLAIN, half::f16::PLAIN];
        assert_eq!(plain, [true; 3]);
        assert_eq!([bool::PLAIN, <Option<u32>>::PLAIN], [false; 2]);
        assert_eq!([<(u32, u8)>::PLAIN, <(u8, u16, u8)>::PLAIN], [false; 2]);
    }
}
