//! What each pure operation computes. Constant folding and the interpreter share this one
//! definition.
//!
//! The operands must have types that the verifier accepts.

use std::cmp::Ordering;

use super::{BinaryOp, CompareOp, Const, Op, Operand, Scalar, Side, UnaryOp};

impl Op {
    /// The result, as a `ty`, of an operation that reads only its operands.
    ///
    /// `None` if it reads anything else, if `known` lacks an operand, for an approximation by the
    /// hardware, or for an integer division that a check must exclude.
    pub fn eval(&self, ty: Scalar, known: impl Fn(Operand) -> Option<Const>) -> Option<Const> {
        self.eval_with(ty, &known)
    }

    #[inline(never)]
    fn eval_with(&self, ty: Scalar, known: &dyn Fn(Operand) -> Option<Const>) -> Option<Const> {
        Some(match *self {
            Self::Unary(op, _) if op.is_native() => return None,
            Self::Unary(op, a) => op.eval(known(a)?),
            Self::Binary(op, a, b) => op.eval(known(a)?, known(b)?)?,
            Self::Compare(op, a, b) => op.eval(known(a)?, known(b)?).into(),
            Self::Fma(a, b, c, _) => fma(known(a)?, known(b)?, known(c)?),
            Self::Dot(a, b, c) => dot(known(a)?, known(b)?, known(c)?),
            Self::Unpack(half, side, a) => half.unpack(side, known(a)?),
            Self::Pack(half, low, high) => half.pack(known(low)?, known(high)?),
            Self::Pairwise(half, op, a, b) => {
                let (a, b) = (known(a)?, known(b)?);
                let on = |side| op.eval(half.unpack(side, a), half.unpack(side, b));
                half.pack(on(Side::Low)?, on(Side::High)?)
            }
            Self::Select(test, a, b) => known(if known(test)?.is_true() { a } else { b })?,
            Self::Cast(a) => known(a)?.cast(ty),
            Self::Bitcast(a) => Const::new(ty, known(a)?.bits()),
            Self::Uniform(_, a) => known(a)?,
            Self::Input(_)
            | Self::Get(_)
            | Self::Load(_)
            | Self::AtomicLoad(_)
            | Self::Atomic(..)
            | Self::CompareExchange(..)
            | Self::Shuffle(..)
            | Self::MatrixFill(..)
            | Self::MatrixLoad(..)
            | Self::MatrixMulAdd(..)
            | Self::Vote(..) => return None,
        })
    }
}

/// Evaluates `$body` with each name bound to its constant as a host float of the right type.
macro_rules! on_floats {
    (|$first:ident $(, $rest:ident)*| $body:expr) => {
        if $first.ty() == Scalar::F32 {
            let $first = f32::from_bits($first.bits() as u32);
            $(let $rest = f32::from_bits($rest.bits() as u32);)*
            Const::from($body)
        } else {
            let $first = f64::from_bits($first.bits());
            $(let $rest = f64::from_bits($rest.bits());)*
            Const::from($body)
        }
    };
}

fn fma(a: Const, b: Const, c: Const) -> Const {
    on_floats!(|a, b, c| a.mul_add(b, c))
}

fn dot(a: Const, b: Const, sum: Const) -> Const {
    let ty = sum.ty();
    let byte_type = if ty.is_signed() {
        Scalar::I8
    } else {
        Scalar::U8
    };
    let byte = |word: Const, at: u32| Const::new(byte_type, word.bits() >> (8 * at)).int();
    let products = (0..4).map(|at| byte(a, at) * byte(b, at));
    Const::number(ty, sum.int() + products.sum::<i128>())
}

impl UnaryOp {
    /// The operator's result for `a`.
    #[inline(never)]
    pub fn eval(self, a: Const) -> Const {
        let (ty, bits) = (a.ty(), a.bits());
        let unused = 64 - ty.bits();
        match self {
            Self::Neg if ty.is_float() => on_floats!(|a| -a),
            Self::Neg => Const::new(ty, bits.wrapping_neg()),
            Self::Not => Const::new(ty, !bits),
            Self::Abs => on_floats!(|a| a.abs()),
            Self::Sqrt => on_floats!(|a| a.sqrt()),
            Self::Floor => on_floats!(|a| a.floor()),
            Self::Ceil => on_floats!(|a| a.ceil()),
            Self::Trunc => on_floats!(|a| a.trunc()),
            Self::RoundTiesEven => on_floats!(|a| a.round_ties_even()),
            Self::CountOnes => bits.count_ones().into(),
            Self::LeadingZeros => (bits.leading_zeros() - unused).into(),
            Self::TrailingZeros => bits.trailing_zeros().min(ty.bits()).into(),
            Self::ReverseBits => Const::new(ty, bits.reverse_bits() >> unused),
            Self::NativeSin => on_floats!(|a| a.sin()),
            Self::NativeCos => on_floats!(|a| a.cos()),
            Self::NativeExp2 => on_floats!(|a| a.exp2()),
            Self::NativeLog2 => on_floats!(|a| a.log2()),
            Self::NativeRsqrt => on_floats!(|a| 1.0 / a.sqrt()),
        }
    }
}

impl BinaryOp {
    /// The operator's result, or `None` for an integer division that a check must exclude.
    pub fn eval(self, a: Const, b: Const) -> Option<Const> {
        let ty = a.ty();
        if ty.is_float() {
            return Some(match self {
                Self::Add => on_floats!(|a, b| a + b),
                Self::Sub => on_floats!(|a, b| a - b),
                Self::Mul => on_floats!(|a, b| a * b),
                Self::Div => on_floats!(|a, b| a / b),
                Self::Min => on_floats!(|a, b| a.min(b)),
                Self::Max => on_floats!(|a, b| a.max(b)),
                _ => return None,
            });
        }
        let (x, y) = (a.int(), b.int());
        let count = b.bits() as u32 & (ty.bits() - 1);
        let result = match self {
            Self::Add => x + y,
            Self::Sub => x - y,
            Self::Mul => x.wrapping_mul(y),
            Self::MulHigh => x.wrapping_mul(y) >> ty.bits(),
            Self::Div | Self::Rem if y == 0 || (y == -1 && a == Const::min(ty)) => return None,
            Self::Div => x / y,
            Self::Rem => x % y,
            Self::And => x & y,
            Self::Or => x | y,
            Self::Xor => x ^ y,
            Self::Shl => x << count,
            Self::Shr => x >> count,
            Self::Min => x.min(y),
            Self::Max => x.max(y),
        };
        Some(Const::new(ty, result as u64))
    }
}

impl CompareOp {
    /// Whether the comparison holds.
    pub fn eval(self, a: Const, b: Const) -> bool {
        let order = if a.ty().is_float() {
            a.float().partial_cmp(&b.float())
        } else {
            Some(a.int().cmp(&b.int()))
        };
        match self {
            Self::Eq => order.is_some_and(Ordering::is_eq),
            Self::Ne => order.is_none_or(Ordering::is_ne),
            Self::Lt => order.is_some_and(Ordering::is_lt),
            Self::Le => order.is_some_and(Ordering::is_le),
            Self::Gt => order.is_some_and(Ordering::is_gt),
            Self::Ge => order.is_some_and(Ordering::is_ge),
        }
    }
}

impl Const {
    /// What Rust's `as` gives.
    pub fn cast(self, to: Scalar) -> Self {
        if !self.ty().is_float() {
            return Self::number(to, self.int());
        }
        match to {
            Scalar::F32 => (self.float() as f32).into(),
            Scalar::F64 => self.float().into(),
            _ => {
                let (min, max) = (Self::min(to).int(), Self::max(to).int());
                Self::number(to, (self.float() as i128).clamp(min, max))
            }
        }
    }
}
