//! The classes of primitive types, and the marker traits.
//!
//! This folder is the *kernel library*: std as device code sees it. Only Sarek compiles it, so it
//! may do what Rust does not:
//!
//! - `impl<T: Float> T` gives methods to a whole class of numbers.
//! - A literal or a cast may have a generic number type, and values are used without regard to
//!   ownership.
//! - A function without a body is an intrinsic, which `irgen/intrinsic.rs` provides.
//!
//! All the files share one namespace, and `db/library.rs` lists them. They must stay formatted by
//! rustfmt, and have no items inside their bodies.
//! An item called `slice_Iter` stands for `std::slice::Iter`, whose own name is taken.
//! A trait member whose name starts with `__` is one that std lacks.

pub trait Debug {}
pub trait Display {}
pub trait Send {}
pub trait Sized {}
pub trait Sync {}
pub trait Unpin {}

// Device code calls no method of these, and `typeck/traits/structural.rs` leaves them to rustc.
pub trait Binary {}
pub trait Error: Debug + Display {}
pub trait FusedIterator: Iterator {}
pub trait LowerExp {}
pub trait LowerHex {}
pub trait Octal {}
pub trait UpperExp {}
pub trait UpperHex {}

/// A number type, `bool` or `char`.
trait Primitive: Copy + Default + PartialOrd {}

/// `f16` and `bf16` are `Number`s and `Float`s too, by the `impl`s in `half_float.rs`. Generic code
/// is checked as if they were primitive, so what they may meet has no literals or casts of type `T`.
pub trait Number: Primitive {
    const ZERO: Self = 0;
    const ONE: Self = 1;

    fn from_f32(value: f32) -> Self {
        value as Self
    }
    fn from_f64(value: f64) -> Self {
        value as Self
    }
    fn from_usize(value: usize) -> Self {
        value as Self
    }
    fn to_f32(self) -> f32 {
        self as f32
    }
    fn to_f64(self) -> f64 {
        self as f64
    }
    fn to_usize(self) -> usize {
        self as usize
    }
}

pub trait Float: Number + From<u8> + From<i8> {}

pub trait Integer: Number + Ord {
    type Signed: Signed;
    type Unsigned: Unsigned;
}

trait Signed: Integer {}
trait Unsigned: Integer {}

/// The number of bits in a primitive type or a half.
pub fn width<T>() -> u32;
pub fn is_signed<T>() -> bool;
pub fn is_floating<T>() -> bool;

/// The same bits, as another number type of the same size.
pub fn bitcast<T, U>(value: T) -> U;

/// The same value, as a type that `irgen` does not tell from its own, such as `&mut T` for `&T`.
pub fn retype<T, U>(value: T) -> U;

impl<T: Number> T {
    pub const MIN: T = if is_floating::<T>() {
        -T::MAX
    } else {
        (is_signed::<T>() as T) << (width::<T>() - 1)
    };

    pub const MAX: T = match (is_floating::<T>(), width::<T>()) {
        (true, 32) => 3.40282347e38f32 as T,
        (true, _) => 1.7976931348623157e308 as T,
        (false, bits) => (!0u128 >> (128 - bits + is_signed::<T>() as u32)) as T,
    };

    pub fn min(self, other: T) -> T;
    pub fn max(self, other: T) -> T;
}
