//! The interpreter's register bytecode, and the choice of an instruction for an operation.
//!
//! Users run the interpreter unoptimised, where a call costs more than an instruction. So the most
//! usual operations have instructions that call nothing. Each must give the same bits as
//! [`Op::eval`].

use crate::ir::{
    BinaryOp, CompareOp, Const, Memory, Op, Operand, Overflow, Scalar, StmtKind, UnaryOp,
};

use super::AccessKind;

/// A position among a thread's registers. Each holds a scalar's bits, zero-extended.
pub(super) type Reg = usize;

/// A result's register comes first. A `u64` that ends an arithmetic instruction has a one at each
/// of the result's bits.
pub(super) enum Inst {
    Move(Reg, Reg),
    Truncate(Reg, Reg, u64),
    Add(Reg, Reg, Reg, u64),
    Sub(Reg, Reg, Reg, u64),
    Mul(Reg, Reg, Reg, u64),
    And(Reg, Reg, Reg),
    Or(Reg, Reg, Reg),
    Xor(Reg, Reg, Reg),
    /// The count is a constant, as is that of the next, which is unsigned.
    Shl(Reg, Reg, u32, u64),
    Shr(Reg, Reg, u32),
    /// Unsigned, by a constant that is not zero, as is the next.
    Div(Reg, Reg, u64),
    Rem(Reg, Reg, u64),
    Equal(Reg, Reg, Reg),
    Unequal(Reg, Reg, Reg),
    /// The `u64` is the sign's bit if there is one, here and in the next.
    Less(Reg, Reg, Reg, u64),
    AtMost(Reg, Reg, Reg, u64),
    Select(Reg, Reg, Reg, Reg),
    AddF32(Reg, Reg, Reg),
    SubF32(Reg, Reg, Reg),
    MulF32(Reg, Reg, Reg),
    FmaF32(Reg, Reg, Reg, Reg),
    LoadPrivate(Reg, Element, u64),
    StorePrivate(Element, Reg),
    /// A load that does not extend a sign.
    Load(Reg, Place),
    Store(Place, Reg),
    /// It cannot overflow if both registers are below the bound and, if it subtracts, in falling
    /// order.
    Overflow {
        operands: (Reg, Reg),
        bound: u64,
        subtracts: bool,
        note: Box<Overflow>,
    },
    /// The statement runs unless the register is true.
    Check(Reg, Box<StmtKind>),
    /// Any other statement that has no others inside it, and is no jump.
    Do(Box<StmtKind>),
    Jump(usize),
    JumpUnless(Reg, usize),
    /// A jump back to the start of a loop.
    Repeat(usize),
    Barrier,
    /// A shuffle or a vote.
    Meet(Reg, Box<Op>),
    Return,
}

/// An element of a private array, which takes a register for each.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub memory: Memory,
    pub first: Reg,
    pub len: u64,
    pub index: Reg,
}

/// A scalar of any other memory, and what is done to it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub memory: Memory,
    pub ty: Scalar,
    pub index: Reg,
    pub kind: AccessKind,
}

/// A one at each bit of the type.
pub(super) fn mask(ty: Scalar) -> u64 {
    Const::new(ty, u64::MAX).bits()
}

impl Inst {
    /// The quick instruction that puts a pure operation's result, a `ty`, in `to`. `first` is the
    /// type of its first operand.
    pub(super) fn quick(
        (to, ty): (Reg, Scalar),
        (op, first): (Op, Scalar),
        reg: &mut dyn FnMut(Operand) -> Reg,
    ) -> Option<Self> {
        let is_f32 = ty == Scalar::F32;
        Some(match op {
            Op::Select(test, a, b) => Self::Select(to, reg(test), reg(a), reg(b)),
            Op::Fma(a, b, c, _) if is_f32 => Self::FmaF32(to, reg(a), reg(b), reg(c)),
            Op::Binary(BinaryOp::Add, a, b) if is_f32 => Self::AddF32(to, reg(a), reg(b)),
            Op::Binary(BinaryOp::Sub, a, b) if is_f32 => Self::SubF32(to, reg(a), reg(b)),
            Op::Binary(BinaryOp::Mul, a, b) if is_f32 => Self::MulF32(to, reg(a), reg(b)),
            _ if ty.is_float() || first.is_float() => return None,
            Op::Cast(a) if ty.size() <= first.size() => Self::Truncate(to, reg(a), mask(ty)),
            Op::Unary(UnaryOp::Not, a) => {
                Self::Xor(to, reg(a), reg(Const::new(ty, u64::MAX).into()))
            }
            Op::Binary(op, a, b) => return Self::integer((to, ty), op, reg(a), (b, reg(b))),
            Op::Compare(op, a, b) => {
                let (a, b) = (reg(a), reg(b));
                let sign = Const::min(first).bits();
                match op {
                    CompareOp::Eq => Self::Equal(to, a, b),
                    CompareOp::Ne => Self::Unequal(to, a, b),
                    CompareOp::Lt => Self::Less(to, a, b, sign),
                    CompareOp::Gt => Self::Less(to, b, a, sign),
                    CompareOp::Le => Self::AtMost(to, a, b, sign),
                    CompareOp::Ge => Self::AtMost(to, b, a, sign),
                }
            }
            _ => return None,
        })
    }

    fn integer(
        (to, ty): (Reg, Scalar),
        op: BinaryOp,
        a: Reg,
        (second, b): (Operand, Reg),
    ) -> Option<Self> {
        let known = second.constant().map(Const::bits);
        let count = || Some(known? as u32 & (ty.bits() - 1));
        let divisor = || known.filter(|divisor| *divisor != 0);
        Some(match op {
            BinaryOp::Add => Self::Add(to, a, b, mask(ty)),
            BinaryOp::Sub => Self::Sub(to, a, b, mask(ty)),
            BinaryOp::Mul => Self::Mul(to, a, b, mask(ty)),
            BinaryOp::And => Self::And(to, a, b),
            BinaryOp::Or => Self::Or(to, a, b),
            BinaryOp::Xor => Self::Xor(to, a, b),
            BinaryOp::Shl => Self::Shl(to, a, count()?, mask(ty)),
            _ if ty.is_signed() => return None,
            BinaryOp::Shr => Self::Shr(to, a, count()?),
            BinaryOp::Div => Self::Div(to, a, divisor()?),
            BinaryOp::Rem => Self::Rem(to, a, divisor()?),
            BinaryOp::MulHigh | BinaryOp::Min | BinaryOp::Max => return None,
        })
    }
}
