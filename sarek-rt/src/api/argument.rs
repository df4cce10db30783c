//! [`Argument`]: what the host passes for a parameter, split into the parts that the IR declares.
//!
//! A shaped array is a buffer, its extents and its strides. An `Option` is a flag and its payload's
//! parts, which for `None` are zeros and empty buffers. A struct is its fields' parts.

use std::marker::PhantomData;

use sarek_core::ir::Type;
use sarek_core::layout::Shape;

use super::args::{Arg, BufferArg};
use super::overlap::Axis;
use crate::api::{Args, Buffer, Slice, View, ViewMut};
use crate::element::{self, Element, ElementType};

/// What [`Args::set`] takes: an [`Element`], a borrowed buffer or view, a shaped array, or an
/// `Option` or a `#[device]` struct that holds those.
///
/// `Kind` is always inferred. It keeps the implementations for `Option` apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass plain data, buffers, arrays, or an `Option` or a `#[device]` struct of those",
    note = "for a struct `S` that holds slices, pass a `sarek::OnHost<S>`"
)]
pub trait Argument<Kind> {
    /// Lists the value's parts.
    #[doc(hidden)]
    fn put(self, parts: &mut Parts<'_>);

    /// Lists the parts that stand for the value in a `None`.
    #[doc(hidden)]
    fn put_absent(parts: &mut Parts<'_>);
}

/// The kind of an [`Element`].
pub struct Data;

/// The kind of an argument that holds device memory.
pub struct Composite<Kinds>(PhantomData<Kinds>);

/// Takes the parts of one argument.
pub struct Parts<'a> {
    pub(super) args: &'a mut Args,
    pub(super) index: usize,
    /// Where in the store's entries the next part goes.
    pub(super) at: usize,
}

impl Parts<'_> {
    #[inline]
    pub(super) fn push(&mut self, arg: Arg) {
        self.args.insert(self.at, self.index, arg);
        self.at += 1;
    }

    #[inline]
    pub(super) fn value<T: Element>(&mut self, value: &T) {
        let place = self.args.reserve(element::size::<T>());
        value.encode(self.args.bytes_mut(&place));
        self.push(Arg::Value(ElementType::of::<T>(), place));
    }

    /// Adds an array that starts at `slice[start]`. Kernels rely on the check that it lies inside.
    ///
    /// # Safety
    ///
    /// If `is_mutable`, the caller has borrowed the array's elements mutably.
    #[inline]
    pub unsafe fn array<T: Element, const N: usize>(
        &mut self,
        slice: &Slice<T>,
        start: usize,
        [extents, strides]: [[u32; N]; 2],
        is_mutable: bool,
    ) {
        let range = if extents.contains(&0) {
            0..0
        } else {
            let steps = (0..N).map(|k| (extents[k] - 1) as usize * strides[k] as usize);
            start..steps.fold(start, usize::saturating_add).saturating_add(1)
        };
        let region = slice.region().part::<T>(range);
        let buffer = BufferArg {
            element: ElementType::of::<T>(),
            region: region.expect("an array lies inside its slice"),
            is_mutable,
            is_soa: false,
            is_shaped: true,
        };
        self.push(buffer.into());
        self.value(&PerAxis(extents));
        self.value(&PerAxis(strides));
    }

    /// Adds the parts that stand for an array in a `None`.
    pub fn absent_array<T: Element, const N: usize>(&mut self) {
        self.push(Arg::Absent(ElementType::of::<T>()));
        self.value(&PerAxis([0; N]));
        self.value(&PerAxis([0; N]));
    }

    /// Adds an array of the host's memory, which a launch then refuses.
    pub fn host_array(&mut self) {
        self.push(Arg::HostArray);
    }
}

/// An array's extents or its strides. No other type matches such a parameter, so neither can be set
/// apart from its buffer.
struct PerAxis<const N: usize>([u32; N]);

// SAFETY: its type has one field, which is this array.
unsafe impl<const N: usize> Element for PerAxis<N> {
    const SHAPE: Shape = <[u32; N]>::SHAPE;

    fn ty() -> Type {
        Type::per_axis(N as u32)
    }
    #[inline]
    fn encode(&self, bytes: &mut [u8]) {
        self.0.encode(bytes);
    }
    fn decode(bytes: &[u8]) -> Self {
        Self(Element::decode(bytes))
    }
}

/// The axes of the array whose buffer is the store's entry `at`.
pub(super) fn axes(args: &Args, at: usize) -> impl Iterator<Item = Axis> {
    let [extents, strides] = [at + 1, at + 2].map(|at| {
        let Arg::Value(_, place) = args.part(at) else {
            unreachable!("an array's extents and strides follow its buffer");
        };
        let words = args.bytes(place).chunks(size_of::<u32>());
        words.map(|word| u32::decode(word).into())
    });
    (extents.zip(strides)).map(|(extent, stride)| Axis { extent, stride })
}

struct IsSome(bool);

// SAFETY: its type has one field, which is a `bool`.
unsafe impl Element for IsSome {
    const SHAPE: Shape = bool::SHAPE;

    fn ty() -> Type {
        Type::is_some()
    }
    #[inline]
    fn encode(&self, bytes: &mut [u8]) {
        self.0.encode(bytes);
    }
    fn decode(bytes: &[u8]) -> Self {
        Self(bool::decode(bytes))
    }
}

impl<T: Element> Argument<Data> for T {
    fn put(self, parts: &mut Parts<'_>) {
        parts.value(&self);
    }
    fn put_absent(parts: &mut Parts<'_>) {
        let zeros = parts.args.reserve(element::size::<T>());
        parts.push(Arg::Value(ElementType::of::<T>(), zeros));
    }
}

impl<Kinds, A: Argument<Composite<Kinds>>> Argument<Composite<Option<Kinds>>> for Option<A> {
    fn put(self, parts: &mut Parts<'_>) {
        parts.value(&IsSome(self.is_some()));
        match self {
            Some(payload) => payload.put(parts),
            None => A::put_absent(parts),
        }
    }
    fn put_absent(parts: &mut Parts<'_>) {
        Self::put(None, parts);
    }
}

macro_rules! slices {
    ($is_mutable:literal: $($ty:ty),*) => {$(
        impl<T: Element> Argument<Composite<()>> for $ty {
            fn put(self, parts: &mut Parts<'_>) {
                let buffer = BufferArg::new::<T>(self.region());
                parts.push(BufferArg { is_mutable: $is_mutable, ..buffer }.into());
            }
            fn put_absent(parts: &mut Parts<'_>) {
                parts.push(Arg::Absent(ElementType::of::<T>()));
            }
        }
    )*};
}

slices!(false: &Slice<T>, &Buffer<T>, &View<'_, T>, &ViewMut<'_, T>);
slices!(true: &mut Slice<T>, &mut Buffer<T>, &mut ViewMut<'_, T>);
