//! The transcendental methods of `f32` and `f64`, and `erf`, which the files in `math/` compute.
//!
//! Under `fast_math`, those that the hardware approximates for `f32` use it instead.

pub fn has_fast_math() -> bool;

pub fn native_sin(x: f32) -> f32;
pub fn native_cos(x: f32) -> f32;
pub fn native_exp2(x: f32) -> f32;
pub fn native_log2(x: f32) -> f32;
pub fn native_rsqrt(x: f32) -> f32;

/// `mul_add`, which a driver may do with subnormals flushed to zero. It needs no guard, and the
/// math functions keep their bounds with it, since they handle subnormals in integers.
pub fn fma<T: Float>(a: T, b: T, c: T) -> T;

fn approximates<T: Float>() -> bool {
    has_fast_math() && width::<T>() == 32
}

pub fn erf<T: Float>(x: T) -> T {
    if width::<T>() == 64 {
        T::from_f64(erf_of(x.to_f64()))
    } else {
        T::from_f32(erf_of(x.to_f32()))
    }
}

impl<T: Float> T {
    pub fn sin(self) -> T {
        if approximates::<T>() {
            native_sin(self as f32) as T
        } else {
            sin_cos_of(self).0
        }
    }

    pub fn cos(self) -> T {
        if approximates::<T>() {
            native_cos(self as f32) as T
        } else {
            sin_cos_of(self).1
        }
    }

    pub fn sin_cos(self) -> (T, T) {
        if approximates::<T>() {
            (self.sin(), self.cos())
        } else {
            sin_cos_of(self)
        }
    }

    pub fn tan(self) -> T {
        if approximates::<T>() {
            self.sin() / self.cos()
        } else {
            tan_of(self)
        }
    }

    pub fn exp(self) -> T {
        if approximates::<T>() {
            native_exp2(self as f32 * 1.442695) as T
        } else {
            exp_of(self)
        }
    }

    pub fn exp2(self) -> T {
        if approximates::<T>() {
            native_exp2(self as f32) as T
        } else {
            exp2_of(self)
        }
    }

    pub fn ln(self) -> T {
        if approximates::<T>() {
            (native_log2(self as f32) * 0.6931472) as T
        } else {
            ln_of(self)
        }
    }

    pub fn log2(self) -> T {
        if approximates::<T>() {
            native_log2(self as f32) as T
        } else {
            log2_of(self)
        }
    }

    pub fn log10(self) -> T {
        if approximates::<T>() {
            (native_log2(self as f32) * 0.30103) as T
        } else {
            log10_of(self)
        }
    }

    pub fn log(self, base: T) -> T {
        if approximates::<T>() {
            self.log2() / base.log2()
        } else {
            log_of(self, base)
        }
    }

    pub fn powf(self, n: T) -> T {
        if approximates::<T>() {
            signed_power(self, n, (n * self.abs().log2()).exp2())
        } else {
            powf_of(self, n)
        }
    }

    pub fn asin(self) -> T {
        asin_of(self)
    }
    pub fn acos(self) -> T {
        acos_of(self)
    }
    pub fn atan(self) -> T {
        atan_of(self)
    }
    pub fn atan2(self, other: T) -> T {
        atan2_of(self, other)
    }
    pub fn sinh(self) -> T {
        sinh_of(self)
    }
    pub fn cosh(self) -> T {
        cosh_of(self)
    }
    pub fn tanh(self) -> T {
        tanh_of(self)
    }
    pub fn asinh(self) -> T {
        asinh_of(self)
    }
    pub fn acosh(self) -> T {
        acosh_of(self)
    }
    pub fn atanh(self) -> T {
        atanh_of(self)
    }
    pub fn exp_m1(self) -> T {
        exp_m1_of(self)
    }
    pub fn ln_1p(self) -> T {
        ln_1p_of(self)
    }
    pub fn powi(self, n: i32) -> T {
        powi_of(self, n)
    }
    pub fn cbrt(self) -> T {
        cbrt_of(self)
    }
    pub fn hypot(self, other: T) -> T {
        hypot_of(self, other)
    }
}
