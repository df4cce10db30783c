//! The error function: an odd polynomial below 1, and from there on 1 less the exponential of another.

use super::classes::Float;
use super::encoding::real;
use super::exp::exp_of_normal;
use super::float_math::has_fast_math;
use super::polynomials::{erf_polynomial, erfc_polynomial};

pub fn erf_of<T: Float>(x: T) -> T {
    if x.abs() >= T::ONE {
        // From here on the result rounds to 1.
        let clamped = x.abs().min(real(6.0));
        let logarithm = erfc_polynomial(clamped - T::ONE);
        let complement = if has_fast_math() {
            logarithm.exp()
        } else {
            exp_of_normal(logarithm)
        };
        (T::ONE - complement).copysign(x)
    } else {
        // This keeps a subnormal and a NaN.
        x.mul_add(erf_polynomial(x * x), x)
    }
}
