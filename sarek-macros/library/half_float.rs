// `f16` and `bf16` as `Number`s and `Float`s. It is appended to the file of each, which defines `Half`.

impl Number for Half {
    const ZERO: Half = Half::ZERO;
    const ONE: Half = Half::ONE;

    fn from_f32(value: f32) -> Half {
        Half::from_f32(value)
    }
    fn from_f64(value: f64) -> Half {
        Half::from_f64(value)
    }
    fn from_usize(value: usize) -> Half {
        Half::from_f32(value as f32)
    }
    fn to_f32(self) -> f32 {
        Half::to_f32(self)
    }
    fn to_f64(self) -> f64 {
        Half::to_f64(self)
    }
    fn to_usize(self) -> usize {
        Half::to_f32(self) as usize
    }
}

impl Float for Half {}

impl KnownSize for Half {
    const SIZE: usize = 2;
}

/// The members of `Float` that the `half` crate lacks. Where `T` is a half, a member of
/// `impl<T: Float> T` stands for the half's own member of that name.
impl Half {
    fn abs(self) -> Half {
        self.copysign(Half::ZERO)
    }
    fn sqrt(self) -> Half {
        Half::from_f32(self.to_f32().sqrt())
    }
    fn floor(self) -> Half {
        Half::from_f32(self.to_f32().floor())
    }
    fn ceil(self) -> Half {
        Half::from_f32(self.to_f32().ceil())
    }
    fn trunc(self) -> Half {
        Half::from_f32(self.to_f32().trunc())
    }
    fn round(self) -> Half {
        Half::from_f32(self.to_f32().round())
    }
    fn round_ties_even(self) -> Half {
        Half::from_f32(self.to_f32().round_ties_even())
    }
    fn fract(self) -> Half {
        Half::from_f32(self.to_f32().fract())
    }
    fn recip(self) -> Half {
        Half::from_f32(self.to_f32().recip())
    }
    fn to_degrees(self) -> Half {
        Half::from_f32(self.to_f32().to_degrees())
    }
    fn to_radians(self) -> Half {
        Half::from_f32(self.to_f32().to_radians())
    }
    fn sin(self) -> Half {
        Half::from_f32(self.to_f32().sin())
    }
    fn cos(self) -> Half {
        Half::from_f32(self.to_f32().cos())
    }
    fn tan(self) -> Half {
        Half::from_f32(self.to_f32().tan())
    }
    fn asin(self) -> Half {
        Half::from_f32(self.to_f32().asin())
    }
    fn acos(self) -> Half {
        Half::from_f32(self.to_f32().acos())
    }
    fn atan(self) -> Half {
        Half::from_f32(self.to_f32().atan())
    }
    fn sinh(self) -> Half {
        Half::from_f32(self.to_f32().sinh())
    }
    fn cosh(self) -> Half {
        Half::from_f32(self.to_f32().cosh())
    }
    fn tanh(self) -> Half {
        Half::from_f32(self.to_f32().tanh())
    }
    fn asinh(self) -> Half {
        Half::from_f32(self.to_f32().asinh())
    }
    fn acosh(self) -> Half {
        Half::from_f32(self.to_f32().acosh())
    }
    fn atanh(self) -> Half {
        Half::from_f32(self.to_f32().atanh())
    }
    fn exp(self) -> Half {
        Half::from_f32(self.to_f32().exp())
    }
    fn exp2(self) -> Half {
        Half::from_f32(self.to_f32().exp2())
    }
    fn exp_m1(self) -> Half {
        Half::from_f32(self.to_f32().exp_m1())
    }
    fn ln(self) -> Half {
        Half::from_f32(self.to_f32().ln())
    }
    fn log2(self) -> Half {
        Half::from_f32(self.to_f32().log2())
    }
    fn log10(self) -> Half {
        Half::from_f32(self.to_f32().log10())
    }
    fn ln_1p(self) -> Half {
        Half::from_f32(self.to_f32().ln_1p())
    }
    fn cbrt(self) -> Half {
        Half::from_f32(self.to_f32().cbrt())
    }
    fn div_euclid(self, other: Half) -> Half {
        Half::from_f32(self.to_f32().div_euclid(other.to_f32()))
    }
    fn rem_euclid(self, other: Half) -> Half {
        Half::from_f32(self.to_f32().rem_euclid(other.to_f32()))
    }
    fn atan2(self, other: Half) -> Half {
        Half::from_f32(self.to_f32().atan2(other.to_f32()))
    }
    fn hypot(self, other: Half) -> Half {
        Half::from_f32(self.to_f32().hypot(other.to_f32()))
    }
    fn log(self, other: Half) -> Half {
        Half::from_f32(self.to_f32().log(other.to_f32()))
    }
    fn powf(self, other: Half) -> Half {
        Half::from_f32(self.to_f32().powf(other.to_f32()))
    }
    fn powi(self, exponent: i32) -> Half {
        Half::from_f32(self.to_f32().powi(exponent))
    }
    fn mul_add(self, factor: Half, addend: Half) -> Half {
        Half::from_f32(self.to_f32().mul_add(factor.to_f32(), addend.to_f32()))
    }
    fn sin_cos(self) -> (Half, Half) {
        let (sin, cos) = self.to_f32().sin_cos();
        (Half::from_f32(sin), Half::from_f32(cos))
    }
}
