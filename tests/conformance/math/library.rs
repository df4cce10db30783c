//! The math library's own source, compiled by rustc, so that it can be swept at native speed.

#[path = "../../../sarek-macros/library/math/encoding.rs"]
mod encoding;
#[path = "../../../sarek-macros/library/math/erf.rs"]
mod erf;
#[path = "../../../sarek-macros/library/math/exp.rs"]
mod exp;
#[path = "../../../sarek-macros/library/math/hyperbolic.rs"]
mod hyperbolic;
#[path = "../../../sarek-macros/library/math/log.rs"]
mod log;
#[path = "../../../sarek-macros/library/math/pairs.rs"]
mod pairs;
#[path = "../../../sarek-macros/library/math/polynomials.rs"]
mod polynomials;
#[path = "../../../sarek-macros/library/math/power.rs"]
mod power;
#[path = "../../../sarek-macros/library/math/trig.rs"]
mod trig;
#[path = "../../../sarek-macros/library/math/trig_inverse.rs"]
mod trig_inverse;

pub use power::powi_of;

use super::functions::Function;

/// Stands in for the library's file of this name, which is not plain Rust.
pub mod classes {
    pub use sarek::Float;

    pub fn width<T>() -> u32 {
        8 * size_of::<T>() as u32
    }
}

/// Stands in for the hardware, which is off by up to two last places.
mod float_math {
    pub fn has_fast_math() -> bool {
        false
    }

    pub fn fma<T: sarek::Float>(a: T, b: T, c: T) -> T {
        a.mul_add(b, c)
    }

    pub fn native_rsqrt(x: f32) -> f32 {
        let nearest = f64::from(x).sqrt().recip() as f32;
        let error = (x.to_bits() % 5).wrapping_sub(2);
        f32::from_bits(nearest.to_bits().wrapping_add(error))
    }
}

pub fn apply<T: classes::Float>(function: Function, x: T, y: T) -> T {
    match function {
        Function::Sin => trig::sin_cos_of(x).0,
        Function::Cos => trig::sin_cos_of(x).1,
        Function::Tan => trig::tan_of(x),
        Function::Asin => trig_inverse::asin_of(x),
        Function::Acos => trig_inverse::acos_of(x),
        Function::Atan => trig_inverse::atan_of(x),
        Function::Atan2 => trig_inverse::atan2_of(x, y),
        Function::Sinh => hyperbolic::sinh_of(x),
        Function::Cosh => hyperbolic::cosh_of(x),
        Function::Tanh => hyperbolic::tanh_of(x),
        Function::Asinh => hyperbolic::asinh_of(x),
        Function::Acosh => hyperbolic::acosh_of(x),
        Function::Atanh => hyperbolic::atanh_of(x),
        Function::Exp => exp::exp_of(x),
        Function::Exp2 => exp::exp2_of(x),
        Function::ExpM1 => exp::exp_m1_of(x),
        Function::Ln => log::ln_of(x),
        Function::Log2 => log::log2_of(x),
        Function::Log10 => log::log10_of(x),
        Function::Log => log::log_of(x, y),
        Function::Ln1p => log::ln_1p_of(x),
        Function::Powf => power::powf_of(x, y),
        Function::Cbrt => power::cbrt_of(x),
        Function::Hypot => power::hypot_of(x, y),
        Function::Erf => erf::erf_of(x),
    }
}
