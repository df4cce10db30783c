//! The Rust expression for each operation. An expression means the same in every build profile, and is
//! written so that none of rustc's lints about overflow or division can fire on constants.

use std::fmt::{self, Display};

use crate::ids::Id;
use crate::ir::{Address, AtomicOp, BinaryOp, CompareOp, Operand, Scalar, UnaryOp};

/// An operand, which binds at least as tightly as a unary operator.
#[derive(Clone, Copy)]
pub(super) struct Expr(pub Operand);

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let constant = match self.0 {
            Operand::Value(value) => return write!(f, "_v{}", value.index()),
            Operand::Const(constant) => constant,
        };
        match constant.ty() {
            Scalar::Bool => write!(f, "{}", constant.is_true()),
            ty if ty.is_int() => write!(f, "{}{ty}", constant.int()),
            // Every `f32` is an `f64`, and `Debug` gives digits that read back exactly.
            Scalar::F32 if constant.float().is_finite() => {
                write!(f, "{:?}f32", constant.float() as f32)
            }
            Scalar::F64 if constant.float().is_finite() => write!(f, "{:?}f64", constant.float()),
            ty => write!(f, "{ty}::from_bits({:#x})", constant.bits()),
        }
    }
}

pub(super) fn unary(op: UnaryOp, ty: Scalar, a: Expr) -> String {
    let method = match op {
        UnaryOp::Neg if ty.is_float() => return format!("-{a}"),
        UnaryOp::Not => return format!("!{a}"),
        UnaryOp::NativeRsqrt => return format!("1.0 / {ty}::sqrt({a})"),
        UnaryOp::Neg => "wrapping_neg",
        UnaryOp::Abs => "abs",
        UnaryOp::Sqrt => "sqrt",
        UnaryOp::Floor => "floor",
        UnaryOp::Ceil => "ceil",
        UnaryOp::Trunc => "trunc",
        UnaryOp::RoundTiesEven => "round_ties_even",
        UnaryOp::CountOnes => "count_ones",
        UnaryOp::LeadingZeros => "leading_zeros",
        UnaryOp::TrailingZeros => "trailing_zeros",
        UnaryOp::ReverseBits => "reverse_bits",
        UnaryOp::NativeSin => "sin",
        UnaryOp::NativeCos => "cos",
        UnaryOp::NativeExp2 => "exp2",
        UnaryOp::NativeLog2 => "log2",
    };
    format!("{ty}::{method}({a})")
}

pub(super) fn binary(op: BinaryOp, ty: Scalar, a: Expr, b: Expr) -> String {
    let infix = |symbol: &str| format!("{a} {symbol} {b}");
    let method = |name: &str| format!("{ty}::{name}({a}, {b})");
    match op {
        BinaryOp::Add if ty.is_float() => infix("+"),
        BinaryOp::Sub if ty.is_float() => infix("-"),
        BinaryOp::Mul if ty.is_float() => infix("*"),
        BinaryOp::Div if ty.is_float() => infix("/"),
        BinaryOp::Min if ty.is_float() => method("min"),
        BinaryOp::Max if ty.is_float() => method("max"),
        BinaryOp::Add => method("wrapping_add"),
        BinaryOp::Sub => method("wrapping_sub"),
        BinaryOp::Mul => method("wrapping_mul"),
        BinaryOp::Div => method("wrapping_div"),
        BinaryOp::Rem => method("wrapping_rem"),
        BinaryOp::Shl => method("wrapping_shl"),
        BinaryOp::Shr => method("wrapping_shr"),
        BinaryOp::And => infix("&"),
        BinaryOp::Or => infix("|"),
        BinaryOp::Xor => infix("^"),
        BinaryOp::Min => format!("rt::min({a}, {b})"),
        BinaryOp::Max => format!("rt::max({a}, {b})"),
        BinaryOp::MulHigh => {
            let (bits, wide) = (ty.bits(), 2 * ty.bits());
            format!("(({a} as u{wide} * {b} as u{wide}) >> {bits}) as {ty}")
        }
    }
}

pub(super) fn compare(op: CompareOp, a: Expr, b: Expr) -> String {
    format!("{a} {} {b}", op.symbol())
}

pub(super) fn convert(a: impl Display, from: Scalar, to: Scalar) -> String {
    if from == to {
        return a.to_string();
    }
    format!("{a} as {to}")
}

/// The bits of `a` as a `to`, which is an integer type if it is wider.
pub(super) fn bitcast(a: Expr, from: Scalar, to: Scalar) -> String {
    let held = if to.is_float() { to.unsigned() } else { to };
    let bits = if from.is_float() {
        convert(format_args!("{from}::to_bits({a})"), from.unsigned(), held)
    } else {
        convert(a, from, held)
    };
    if to.is_float() {
        return format!("{to}::from_bits({bits})");
    }
    bits
}

/// A call to one of the support module's accesses.
pub(super) fn access(function: &str, address: &Address, operands: &[&dyn Display]) -> String {
    let (ty, memory, index) = (address.ty, address.memory.index(), Expr(address.index));
    let operands: String = operands.iter().map(|each| format!(", {each}")).collect();
    format!("rt::{function}::<{ty}>(_m{memory}, {index} as usize{operands})")
}

pub(super) fn atomic(op: AtomicOp, address: &Address, a: Expr) -> String {
    let method = match op {
        AtomicOp::FloatAdd => return access("float_add", address, &[&a]),
        AtomicOp::F16Add | AtomicOp::Bf16Add => unreachable!("{op:?} is lowered"),
        AtomicOp::Add => "fetch_add",
        AtomicOp::Min => "fetch_min",
        AtomicOp::Max => "fetch_max",
        AtomicOp::And => "fetch_and",
        AtomicOp::Or => "fetch_or",
        AtomicOp::Xor => "fetch_xor",
        AtomicOp::Swap => "swap",
    };
    let cell = access("atomic", address, &[]);
    format!("{cell}.{method}({a}, rt::Relaxed)")
}
