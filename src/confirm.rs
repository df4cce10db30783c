//! Types and traits with which rustc confirms the macros' assumptions, at compile time.
//!
//! A macro resolves names, methods and literals' types by itself. For each choice that code out of its
//! sight could change, `sarek-macros` writes a *probe*, which type-checks only if rustc agrees. For
//! example, `literal::<u8, _>(5)` compiles only if rustc also infers `u8` for that literal.

use std::marker::PhantomData;

/// The number that a device type is filed under.
pub struct Key<const NUMBER: u64>;

/// Files the type `Own`, which has these generic arguments.
pub trait Entry<Own: ?Sized, Arguments> {
    /// `Own` again, for a projection that leaves `Own` to inference.
    type Type: ?Sized;
}

/// Types that hold a const argument, by the name of its type.
#[expect(non_camel_case_types)]
pub mod constant {
    macro_rules! holders {
        ($($ty:ident)*) => {$(
            /// Holds one value.
            pub struct $ty<const VALUE: std::primitive::$ty>;
        )*};
    }

    holders!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
}

/// What a probe finds where `Owner` has no member of its own.
pub struct Absent<Owner: ?Sized>(PhantomData<Owner>);

impl<Owner: ?Sized> Absent<Owner> {
    /// The only value.
    pub const NEW: Self = Self(PhantomData);
}

/// Declares a function that takes only an [`Absent`], and the trait that holds its error message.
macro_rules! expect_absent {
    ($function:ident, $bound:ident, $message:literal, $note:literal) => {
        #[doc = $message]
        #[diagnostic::on_unimplemented(message = $message, label = "here", note = $note)]
        pub trait $bound<Owner: ?Sized> {}

        #[diagnostic::do_not_recommend]
        impl<Owner: ?Sized> $bound<Owner> for Absent<Owner> {}

        /// Compiles only if the probe found nothing.
        pub fn $function<Owner: ?Sized, Found: $bound<Owner>>(_: Found) {}
    };
}

expect_absent!(
    no_inherent_member,
    NoInherentMember,
    "rustc takes an inherent member of `{Owner}` here, and device code takes a trait's",
    "write `Trait::name` for the trait's; for the inherent one, mark its `impl` and each that it needs with `#[device]`"
);

expect_absent!(
    not_copy,
    NotCopy,
    "this closure changes and consumes a value, and device code cannot see that `{Owner}` is `Copy`",
    "write `#[derive(Copy)]` below `#[device]`"
);

expect_absent!(
    no_index,
    NoIndex,
    "`{Owner}` has an `Index` of its own, which device code cannot see",
    "mark that `impl` with `#[device]`, or dereference the operand, as in `(*operand)[index]`"
);

/// Takes a call of `to_ne_bytes` on a number whose type is not inferred yet.
pub trait GiveThisNumberAType: Sized {
    /// Returns no array.
    fn to_ne_bytes(self) -> GiveThisNumberATypeOrASuffix {
        GiveThisNumberATypeOrASuffix
    }
}

impl<T> GiveThisNumberAType for T {}

/// rustc's error shows this name.
pub struct GiveThisNumberATypeOrASuffix;

/// What a probe's method returns.
pub struct NoOtherMethod {
    /// Where another method wins, rustc's error shows this name.
    pub device_code_cannot_see_this_method: Confirmed,
}

/// The outcome of a probe that passes.
pub struct Confirmed;

/// Compiles only if two paths name the same function.
pub fn same_item<T>(_: &T, _: &T) {}

/// A constant's type. rustc's error shows this name.
pub struct DeviceCodeReadsThisTypeFromTheSource<T>(PhantomData<T>);

/// The type of a constant, with no coercion.
pub const fn type_of<T>(_: &T) -> DeviceCodeReadsThisTypeFromTheSource<T> {
    DeviceCodeReadsThisTypeFromTheSource(PhantomData)
}

/// A place of the receiver's type, on which the call goes on.
pub struct Receiver<T: ?Sized> {
    /// The place.
    pub place: T,
}

/// Shows the type of a receiver that is no shared reference to a closure that probes it.
pub trait Place {
    /// The last argument is `loop {}`.
    fn __sarek_place<'any>(&self, _: impl FnOnce(&mut Self), _: ()) -> &'any mut Receiver<Self> {
        unreachable!()
    }
}

impl<T: ?Sized> Place for T {}

/// The same for a shared reference.
pub trait Shared: Sized {
    /// The last argument is `loop {}`.
    fn __sarek_shared<'any>(self, _: impl FnOnce(&mut Self), _: ()) -> &'any mut Receiver<Self> {
        unreachable!()
    }
}

impl<T: ?Sized> Shared for &T {}

/// A type that a literal can have. Every such type has an `impl`, so that none sways inference.
pub trait Literal {
    /// The type itself.
    type Own;
}

macro_rules! literals {
    ($($ty:ident)*) => {
        $(impl Literal for $ty { type Own = Self; })*
    };
}

literals!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// The same type.
#[diagnostic::on_unimplemented(
    message = "this literal is an `{Self}`, and device code takes it for `{Assumed}`",
    label = "give it a suffix",
    note = "an `impl` that is not device code also fits it"
)]
pub trait TakenFor<Assumed> {}

#[diagnostic::do_not_recommend]
impl<T> TakenFor<T> for T {}

/// The literal, which does not compile unless rustc gives it the type `Assumed`.
#[inline(always)]
pub const fn literal<Assumed, T: Literal<Own: TakenFor<Assumed>>>(value: T) -> T {
    value
}

/// Leads from a literal's type to the type that a delayed error is about. With two `impl`s, rustc
/// learns which only when the literal falls back to `i32`.
pub trait Fallback: Copy {
    /// [`ThisCode`] for `i32`.
    type Code;
}

/// What a delayed error calls unsupported.
pub struct ThisCode;

impl Fallback for i32 {
    type Code = ThisCode;
}

impl Fallback for u8 {
    type Code = ();
}
