//! Shorthands for passes that build arithmetic, such as `b.add(x, 1u32)`, and the bit fields of a
//! float.

use crate::ir::{Address, BinaryOp, Builder, CompareOp, Const, Operand, Scalar, UnaryOp};

macro_rules! shorthands {
    ($($method:ident($kind:ident): $($name:ident = $op:ident),*;)*) => {
        /// One method for each operator on two operands.
        pub(crate) trait Math {
            $($(fn $name(&mut self, a: Operand, b: impl Into<Operand>) -> Operand;)*)*
        }

        impl Math for Builder {
            $($(fn $name(&mut self, a: Operand, b: impl Into<Operand>) -> Operand {
                self.$method($kind::$op, a, b)
            })*)*
        }
    };
}

shorthands! {
    binary(BinaryOp): add = Add, sub = Sub, mul = Mul, div = Div, and = And, or = Or, xor = Xor,
        shl = Shl, shr = Shr, at_most = Min, at_least = Max;
    compare(CompareOp): equal = Eq, unequal = Ne, lt = Lt, le = Le, gt = Gt, ge = Ge;
}

/// The address that is this many scalars further on.
#[inline(never)]
pub(crate) fn shifted(b: &mut Builder, mut at: Address, by: impl Into<Operand>) -> Address {
    let by = b.cast(by.into(), b.ty(at.index));
    at.index = b.add(at.index, by);
    at
}

/// `-a` if `test` holds, else `a`.
pub(crate) fn negate_if(b: &mut Builder, test: Operand, a: Operand) -> Operand {
    if test == false.into() {
        return a;
    }
    let negated = b.unary(UnaryOp::Neg, a);
    b.select(test, negated, a)
}

/// How a float type is encoded.
#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    /// The float type.
    pub float: Scalar,
    /// The unsigned type of its bits.
    pub uint: Scalar,
    /// Bits in the fraction.
    pub fraction_bits: u32,
    /// What the exponent field holds for 1.0.
    pub bias: u32,
    /// The sign bit.
    pub sign: u64,
    /// The bit above the fraction: a mantissa's leading one, and the least normal number's bits.
    pub unit: u64,
    /// The bits of 1.0.
    pub one: u64,
    /// The bits of infinity.
    pub infinity: u64,
}

impl Encoding {
    #[inline(never)]
    pub fn of(float: Scalar) -> Self {
        let (fraction_bits, bias) = match float {
            Scalar::F32 => (23, 127),
            _ => (52, 1023),
        };
        let sign = 1 << (float.bits() - 1);
        let unit = 1 << fraction_bits;
        Self {
            float,
            uint: float.unsigned(),
            fraction_bits,
            bias,
            sign,
            unit,
            one: u64::from(bias) * unit,
            infinity: sign - unit,
        }
    }

    /// A constant of the unsigned type.
    pub fn int(self, bits: u64) -> Operand {
        Const::new(self.uint, bits).into()
    }

    /// `bits` without the sign.
    pub fn magnitude(self, b: &mut Builder, bits: Operand) -> Operand {
        b.and(bits, self.int(!self.sign))
    }
}
