//! Facts about the source that the IR's statements do not hold, such as which arithmetic debug Rust
//! checks for overflow. Only the `checked` device reads them.
//!
//! Notes name the values, spans and memories that the front end made, so any pass invalidates them.

use super::op::operators;
use super::{Const, Memory, Operand, Span, Value};
use crate::collections::SortedMap;

/// Notes on a kernel as the front end wrote it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    /// The arithmetic that debug Rust checks, each by the value at whose definition it happens.
    pub overflows: SortedMap<Value, Overflow>,
    /// The calls of `block::` functions and of tiles' reductions. Their barriers are promised for the `scratch` alone.
    pub collectives: Vec<Span>,
    /// The shared arrays of those calls.
    pub scratch: Vec<Memory>,
    /// The shared arrays that hold fields of an enum's variants. Copying an enum reads them all,
    /// written or not.
    pub payloads: Vec<Memory>,
    /// Whether the user's code calls `subgroup::` functions, and none that tells it their width.
    pub ignores_width: bool,
}

/// An operation on integers that must not overflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overflow {
    /// The operation.
    pub op: OverflowOp,
    /// Its operands, of which the first has the result's type. A negation has its one twice.
    pub operands: [Operand; 2],
    /// The source does the operation only if each of these `bool`s has this value.
    pub guards: Vec<(Operand, bool)>,
    /// Where it is written.
    pub span: Span,
}

operators! {
    /// An operation that debug Rust checks for overflow.
    OverflowOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        Neg = "neg",
        Shl = "shl",
        Shr = "shr",
        Pow = "pow",
    }
}

impl OverflowOp {
    /// Whether it overflows for these operands.
    pub fn overflows(self, a: Const, b: Const) -> bool {
        let ty = a.ty();
        let x = a.int();
        let y = b.int();
        let exact = match self {
            Self::Add => Some(x + y),
            Self::Sub => Some(x - y),
            Self::Mul => x.checked_mul(y),
            Self::Neg => Some(-x),
            Self::Pow => x.checked_pow(y as u32),
            Self::Shl | Self::Shr => return y < 0 || y >= ty.bits().into(),
        };
        exact.is_none_or(|exact| Const::number(ty, exact).int() != exact)
    }

    /// What Rust's panic says.
    pub fn message(self) -> &'static str {
        match self {
            Self::Add => "attempt to add with overflow",
            Self::Sub => "attempt to subtract with overflow",
            Self::Mul | Self::Pow => "attempt to multiply with overflow",
            Self::Neg => "attempt to negate with overflow",
            Self::Shl => "attempt to shift left with overflow",
            Self::Shr => "attempt to shift right with overflow",
        }
    }
}
