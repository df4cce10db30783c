//! Chooses the GLSL expression for each operation. Legalisation has removed the cases that GLSL
//! leaves undefined.

use super::Emitter;
use super::declare::Array;
use super::spelling::{bits_type, literal, type_name};
use crate::collections::{CollectVec, MapEach};
use crate::emit::vulkan::interface::View;
use crate::ir::{
    Address, AtomicOp, BinaryOp, Half, Input, Op, Operand, Scalar, ShuffleOp, Space, SubgroupInput,
    UnaryOp, VoteOp,
};

/// An expression's text.
#[derive(Clone, Default)]
pub(super) struct Expr {
    pub text: String,
    /// Whether it needs parentheses next to an operator.
    pub compound: bool,
}

impl Expr {
    pub fn atom(text: String) -> Self {
        let compound = false;
        Self { text, compound }
    }

    fn compound(text: String) -> Self {
        let compound = true;
        Self { text, compound }
    }
}

impl Emitter<'_> {
    fn expr(&self, operand: Operand) -> Expr {
        match operand {
            Operand::Value(value) => self.values[value].clone(),
            Operand::Const(constant) => literal(constant),
        }
    }

    /// An operand that stands alone.
    #[inline(never)]
    pub fn whole(&self, operand: Operand) -> String {
        self.expr(operand).text
    }

    /// An operand that stands next to an operator.
    #[inline(never)]
    pub fn part(&self, operand: Operand) -> String {
        let Expr { text, compound } = self.expr(operand);
        if compound { format!("({text})") } else { text }
    }

    #[inline(never)]
    fn call(&self, function: &str, arguments: &[Operand]) -> Expr {
        let arguments: Vec<_> = arguments.iter().map(|a| self.whole(*a)).collect_vec();
        Expr::atom(format!("{function}({})", arguments.join(", ")))
    }

    #[inline(never)]
    fn infix(&self, a: Operand, operator: &str, b: Operand) -> Expr {
        Expr::compound(format!("{} {operator} {}", self.part(a), self.part(b)))
    }

    /// One scalar of an array.
    pub fn element(&self, view: View, index: &str) -> String {
        let Array { name, holds_bits } = &self.arrays[&view];
        if *holds_bits {
            format!("{}({name}[{index}])", bits_type(view.1).1)
        } else {
            format!("{name}[{index}]")
        }
    }

    /// The last arguments of a relaxed atomic load or store.
    pub fn relaxed(&self, at: &Address) -> String {
        let scope = match self.kernel.memories[at.memory].space {
            Space::Shared(..) => "Workgroup",
            _ => "Device",
        };
        format!("gl_Scope{scope}, gl_StorageSemanticsNone, gl_SemanticsRelaxed")
    }

    /// An operation of type `ty`. `place` is the element that it touches, if any.
    pub fn op(&self, ty: Scalar, op: Op, place: &str) -> Expr {
        Expr::atom(match op {
            Op::Unary(op, a) => return self.unary(op, ty, a),
            Op::Binary(op, a, b) => return self.binary(op, ty, a, b),
            Op::Compare(op, a, b) => return self.infix(a, op.symbol(), b),
            Op::Fma(a, b, c, _) => return self.call("fma", &[a, b, c]),
            Op::Cast(a) => return self.call(type_name(ty), &[a]),
            Op::Bitcast(a) => return self.call(bitcast(self.kernel.ty(a), ty), &[a]),
            Op::Select(test, a, b) => {
                let [test, a, b] = [test, a, b].map_each(|operand| self.part(operand));
                return Expr::compound(format!("{test} ? {a} : {b}"));
            }
            Op::Shuffle(ShuffleOp::Index, a, n) => return self.call("subgroupShuffle", &[a, n]),
            Op::Shuffle(ShuffleOp::Xor, a, n) => return self.call("subgroupShuffleXor", &[a, n]),
            Op::Vote(VoteOp::Any, test) => return self.call("subgroupAny", &[test]),
            Op::Vote(VoteOp::All, test) => return self.call("subgroupAll", &[test]),
            Op::Vote(VoteOp::Ballot, test) => {
                format!("packUint2x32(subgroupBallot({}).xy)", self.whole(test))
            }
            Op::Input(Input::Subgroup(SubgroupInput::Lane)) => "gl_SubgroupInvocationID".into(),
            Op::Input(Input::Subgroup(SubgroupInput::Size)) => "gl_SubgroupSize".into(),
            Op::Input(Input::Subgroup(SubgroupInput::Id)) => "gl_SubgroupID".into(),
            Op::Dot(a, b, sum) => {
                let product = self.call("dotPacked4x8EXT", &[a, b]).text;
                return Expr::compound(format!("{product} + {}", self.part(sum)));
            }
            Op::Unpack(Half::F16, side, word) => {
                let component = ["x", "y"][side as usize];
                format!("unpackHalf2x16({}).{component}", self.whole(word))
            }
            Op::Pack(Half::F16, low, high) => {
                format!("packHalf2x16({})", self.call("vec2", &[low, high]).text)
            }
            Op::Unpack(..)
            | Op::Pack(..)
            | Op::Pairwise(..)
            | Op::Shuffle(..)
            | Op::Uniform(..)
            | Op::Input(Input::Subgroup(_)) => {
                unreachable!("{op:?} is lowered")
            }
            Op::MatrixFill(..) | Op::MatrixLoad(..) | Op::MatrixMulAdd(..) => {
                unreachable!("a matrix has a statement of its own")
            }
            Op::Get(local) => self.locals[local].clone(),
            Op::Input(Input::ThreadId(axis)) => format!("gl_LocalInvocationID.{}", axis.name()),
            Op::Input(Input::DispatchId(axis)) => format!("gl_WorkGroupID.{}", axis.name()),
            Op::Input(input) => {
                let position = self.interface.positions[&input];
                format!("args.{}", self.members[position as usize])
            }
            Op::Load(at) if at.ty == ty => place.into(),
            Op::Load(_) => format!("{}({place})", type_name(ty)),
            Op::AtomicLoad(at) => format!("atomicLoad({place}, {})", self.relaxed(&at)),
            Op::Atomic(op, _, a) => format!("{}({place}, {})", atomic(op), self.whole(a)),
            Op::CompareExchange(_, old, new) => {
                let (old, new) = (self.whole(old), self.whole(new));
                format!("atomicCompSwap({place}, {old}, {new})")
            }
        })
    }

    fn unary(&self, op: UnaryOp, ty: Scalar, a: Operand) -> Expr {
        let function = match op {
            UnaryOp::Neg => return Expr::compound(format!("-{}", self.part(a))),
            UnaryOp::Not if ty == Scalar::Bool => return Expr::atom(format!("!{}", self.part(a))),
            UnaryOp::Not => return Expr::atom(format!("~{}", self.part(a))),
            UnaryOp::CountOnes => return Expr::atom(format!("uint(bitCount({}))", self.whole(a))),
            // The highest bit of zero is at -1.
            UnaryOp::LeadingZeros => {
                return Expr::atom(format!("uint(31 - findMSB({}))", self.whole(a)));
            }
            UnaryOp::TrailingZeros => unreachable!("{op:?} is lowered"),
            UnaryOp::Abs => "abs",
            UnaryOp::ReverseBits => "bitfieldReverse",
            UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc => op.name(),
            UnaryOp::RoundTiesEven => "roundEven",
            UnaryOp::NativeSin => "sin",
            UnaryOp::NativeCos => "cos",
            UnaryOp::NativeExp2 => "exp2",
            UnaryOp::NativeLog2 => "log2",
            UnaryOp::NativeRsqrt => "inversesqrt",
        };
        self.call(function, &[a])
    }

    fn binary(&self, op: BinaryOp, ty: Scalar, a: Operand, b: Operand) -> Expr {
        let operator = match op {
            BinaryOp::And if ty == Scalar::Bool => "&&",
            BinaryOp::Or if ty == Scalar::Bool => "||",
            BinaryOp::Xor if ty == Scalar::Bool => "!=",
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            BinaryOp::Div => "/",
            BinaryOp::Rem if !ty.is_signed() => "%",
            BinaryOp::And => "&",
            BinaryOp::Or => "|",
            BinaryOp::Xor => "^",
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::Min | BinaryOp::Max if ty.is_int() => return self.call(op.name(), &[a, b]),
            BinaryOp::Rem | BinaryOp::MulHigh | BinaryOp::Min | BinaryOp::Max => {
                unreachable!("{op:?} of {ty} is lowered")
            }
        };
        self.infix(a, operator, b)
    }
}

fn bitcast(from: Scalar, to: Scalar) -> &'static str {
    match (from, to) {
        (Scalar::F32, Scalar::I32) => "floatBitsToInt",
        (Scalar::F32, Scalar::U32) => "floatBitsToUint",
        (Scalar::I32, Scalar::F32) => "intBitsToFloat",
        (Scalar::U32, Scalar::F32) => "uintBitsToFloat",
        (Scalar::F64, Scalar::I64) => "doubleBitsToInt64",
        (Scalar::F64, Scalar::U64) => "doubleBitsToUint64",
        (Scalar::I64, Scalar::F64) => "int64BitsToDouble",
        (Scalar::U64, Scalar::F64) => "uint64BitsToDouble",
        _ => type_name(to),
    }
}

fn atomic(op: AtomicOp) -> &'static str {
    match op {
        AtomicOp::Add | AtomicOp::FloatAdd => "atomicAdd",
        AtomicOp::F16Add | AtomicOp::Bf16Add => unreachable!("{op:?} is lowered"),
        AtomicOp::Min => "atomicMin",
        AtomicOp::Max => "atomicMax",
        AtomicOp::And => "atomicAnd",
        AtomicOp::Or => "atomicOr",
        AtomicOp::Xor => "atomicXor",
        AtomicOp::Swap => "atomicExchange",
    }
}
