//! The functions under test, and the bound that each must keep.

use sarek::prelude::*;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Log2,
    Log10,
    Log,
    Ln1p,
    Powf,
    Cbrt,
    Hypot,
    Erf,
}

impl Function {
    pub const ALL: [Self; 25] = {
        use Function::*;
        [
            Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Exp,
            Exp2, ExpM1, Ln, Log2, Log10, Log, Ln1p, Powf, Cbrt, Hypot, Erf,
        ]
    };

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Atan2 | Self::Log | Self::Powf | Self::Hypot)
    }

    /// The greatest error allowed, in units in the last place.
    pub fn bound(self) -> f64 {
        if matches!(self, Self::Tan | Self::Powf) {
            4.0
        } else {
            2.0
        }
    }
}

/// On the host this calls std, and in a kernel the math library.
#[device]
pub fn apply<T: Float>(function: Function, x: T, y: T) -> T {
    match function {
        Function::Sin => x.sin(),
        Function::Cos => x.cos(),
        Function::Tan => x.tan(),
        Function::Asin => x.asin(),
        Function::Acos => x.acos(),
        Function::Atan => x.atan(),
        Function::Atan2 => x.atan2(y),
        Function::Sinh => x.sinh(),
        Function::Cosh => x.cosh(),
        Function::Tanh => x.tanh(),
        Function::Asinh => x.asinh(),
        Function::Acosh => x.acosh(),
        Function::Atanh => x.atanh(),
        Function::Exp => x.exp(),
        Function::Exp2 => x.exp2(),
        Function::ExpM1 => x.exp_m1(),
        Function::Ln => x.ln(),
        Function::Log2 => x.log2(),
        Function::Log10 => x.log10(),
        Function::Log => x.log(y),
        Function::Ln1p => x.ln_1p(),
        Function::Powf => x.powf(y),
        Function::Cbrt => x.cbrt(),
        Function::Hypot => x.hypot(y),
        Function::Erf => erf(x),
    }
}
