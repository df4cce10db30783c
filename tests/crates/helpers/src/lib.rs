//! Device items for another crate to use. This crate calls Sarek `gpu_kit`.
#![no_std]
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    unreachable_pub,
    unused_qualifications,
    clippy::pedantic
)]

use core::f32::consts::PI;

use gpu_kit::prelude::*;

/// Threads in a block.
#[device]
pub const WIDTH: usize = 8;

#[device]
const SALT: u32 = 0x9e37_79b9;

#[device]
fn stir(value: u32) -> u32 {
    (value ^ SALT).rotate_left(5)
}

/// Mixes a number's bits, through items that are private.
#[device]
#[must_use]
pub fn hash(value: u32) -> u32 {
    stir(stir(value))
}

/// The line on which [`at`] faults.
pub const LINE_OF_AT: u32 = line!() + 6;

/// An element, or a fault.
#[device]
#[must_use]
pub fn at(values: &[u32], index: usize) -> u32 {
    values[index]
}

/// Gives each thread the value of the thread opposite it in the block.
#[device]
pub fn mirror(value: &mut u32) {
    let (cells, thread) = (shared::<[u32; WIDTH]>(), thread_id().x);
    cells[thread] = *value;
    barrier();
    *value = cells[WIDTH - 1 - thread];
}

/// Round things.
#[device]
pub mod round {
    use super::PI;

    /// A circle, by its radius.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Circle(pub f32);

    impl Circle {
        /// Its area.
        #[must_use]
        pub fn area(self) -> f32 {
            PI * self.0 * self.0
        }
    }
}

/// Halves a number. Its module is private, so other crates confirm it by this name.
///
/// On the 2021 edition, a test like this one reaches rustc on standard input.
///
/// ```
/// use gpu_kit::prelude::*;
/// use sarek_test_helpers::halve;
///
/// mod local {
///     #[gpu_kit::device]
///     pub fn triple(value: u32) -> u32 {
///         value * 3
///     }
/// }
/// # use local::triple;
///
/// #[kernel]
/// fn scale(#[each] value: &mut u32) {
///     *value = halve(triple(*value));
/// }
///
/// let gpu = Device::best()?;
/// let mut values = gpu.upload(&[4])?;
/// scale::launch(&gpu, &mut values)?;
/// assert_eq!(values.to_vec()?, [6]);
/// # Ok::<(), gpu_kit::Error>(())
/// ```
///
/// A plain item that hides a device item is refused there too.
///
/// ```compile_fail
/// mod base {
///     #[gpu_kit::device]
///     pub fn gain(value: u32) -> u32 { value }
/// }
/// mod tuned {
///     pub use crate::base::*;
///     pub fn gain(value: u32) -> u32 { value + 1 }
/// }
/// mod api {
///     pub use crate::tuned::gain;
/// }
///
/// #[gpu_kit::kernel]
/// fn scale(#[each] value: &mut u32) {
///     *value = api::gain(*value);
/// }
/// # fn main() {}
/// ```
pub use private::halved as halve;

mod private;

/// Doubles each element.
#[kernel]
pub fn double(#[each] value: &mut u32) {
    *value *= 2;
}

/// Before the 2021 edition, an array's `into_iter` gives references, so device code may not call it.
///
/// ```compile_fail,edition2018
/// #[gpu_kit::device]
/// fn count() -> usize { [1u8, 2].into_iter().count() }
/// ```
///
/// Nor is a lone literal a format string then.
///
/// ```compile_fail,edition2018
/// #[gpu_kit::device]
/// fn stop() { panic!("{{}}") }
/// ```
///
/// ```compile_fail,edition2018
/// #[gpu_kit::device]
/// fn stop() { panic!("\x7b\x7b") }
/// ```
///
/// And a closure captures whole variables, which its `clone` would show.
///
/// ```compile_fail,edition2018
/// #[gpu_kit::device]
/// fn first() -> u8 {
///     struct Pair(u8, u8);
///     let pair = Pair(1, 2);
///     (move || pair.0)()
/// }
/// ```
///
/// ```edition2018
/// #[gpu_kit::device]
/// fn count() -> usize { IntoIterator::into_iter([1u8, 2]).count() }
///
/// #[gpu_kit::device]
/// fn stop() { panic!("{}", "{}") }
///
/// assert_eq!(count(), 2);
/// ```
#[cfg(doctest)]
struct OnThe2018Edition;

/// What [`scaled!`] multiplies by.
#[gpu_kit::device]
pub const SCALE: u32 = 10;

/// Writes a device function whose body names this crate as `$crate`.
#[macro_export]
macro_rules! scaled {
    ($name:ident, $value:expr) => {
        #[sarek::device]
        fn $name() -> u32 {
            $crate::SCALE * $value
        }
    };
}

/// Hashes each number, and combines the results.
#[device]
#[macro_export]
macro_rules! hash_all {
    () => { 0 };
    ($first:expr $(, $rest:expr)*) => {{
        let value = $crate::hash($first);
        value ^ u32::rotate_left($crate::hash_all!($($rest),*), 1)
    }};
}

/// Gives a newtype of `u32` a method `hashed`.
#[device]
#[macro_export]
macro_rules! impl_hashed {
    ($name:ident) => {
        impl $name {
            fn hashed(&self) -> u32 {
                $crate::hash_all!(self.0, 1)
            }
        }
    };
}
