//! The error function, which stable Rust lacks.

use crate::Float;

// The C library that std takes its own math functions from.
unsafe extern "C" {
    #[link_name = "erf"]
    safe fn c_erf(x: f64) -> f64;
}

/// The error function: `2 / sqrt(pi)` times the integral of `exp(-t * t)` from 0 to `x`.
///
/// In a kernel it is within 2 units in the last place. On the host it is the C library's. It is a
/// function, and no method, so that it cannot collide with std's unstable `f32::erf`.
///
/// ```
/// assert_eq!(sarek::erf(1.0f32), 0.842_700_8);
/// ```
#[inline]
pub fn erf<T: Float>(x: T) -> T {
    let result = c_erf(x.to_f64());
    if size_of::<T>() == 8 {
        T::from_f64(result)
    } else {
        T::from_f32(result as f32)
    }
}
