//! Instruction selection for PTX. Each operation is one instruction, since legalisation has
//! replaced the rest.

use std::fmt::{self, Write};

use super::module::{Emitter, put, typed, untyped};
use crate::collections::CollectVec;
use crate::ir::{BinaryOp, CompareOp, Input, Op, Operand, Scalar, UnaryOp, Value};

impl Emitter<'_> {
    pub fn op(&mut self, value: Value, op: Op) -> fmt::Result {
        if let Some(carry) = self.carries[value] {
            return self.carry(value, carry);
        }
        let kernel = self.kernel;
        let (ty, fast) = (kernel.values[value].ty, kernel.fast_math);
        let (instruction, operands): (String, &[Operand]) = match op {
            Op::Load(at) => return self.load(&[value], &at, false),
            Op::AtomicLoad(at) => return self.load(&[value], &at, true),
            Op::Atomic(op, at, a) => return self.atomic(value, op, &at, a),
            Op::CompareExchange(at, a, b) => return self.compare_exchange(value, &at, [a, b]),
            Op::Shuffle(op, a, n) => return self.shuffle(value, op, [a, n]),
            Op::Vote(op, test) => return self.vote(value, op, test),
            Op::Unpack(half, side, a) => return self.unpack(value, half, side, a),
            Op::Pack(half, low, high) => return self.pack(value, half, [low, high]),
            Op::Pairwise(half, op, a, b) => return self.pairwise(value, half, op, [a, b]),
            Op::Uniform(..) => unreachable!("marks are lowered"),
            Op::MatrixFill(..) | Op::MatrixLoad(..) | Op::MatrixMulAdd(..) => {
                unreachable!("it has a matrix")
            }
            Op::Input(input) => return self.input(value, input),
            Op::Get(local) => {
                let result = &self.values[value];
                let local = &self.locals[local];
                return put!(self, "mov.{} {result}, {local};", untyped(ty));
            }
            Op::Unary(op, a) => (unary(op, kernel.ty(a), fast), &[a]),
            Op::Binary(BinaryOp::Div, a, b) if a == 1f32.into() => {
                (format!("rcp.{}.{ty}", accuracy(ty, fast)), &[b])
            }
            Op::Binary(op, a, b) => (binary(op, ty, fast), &[a, b]),
            Op::Compare(op, a, b) => (compare(op, kernel.ty(a)), &[a, b]),
            Op::Fma(a, b, c, _) => (format!("fma.rn.{ty}"), &[a, b, c]),
            Op::Dot(a, b, c) => (format!("dp4a.{0}.{0}", typed(ty)), &[a, b, c]),
            Op::Select(test, a, b) => (format!("selp.{}", typed(ty)), &[a, b, test]),
            Op::Cast(a) => (cast(kernel.ty(a), ty), &[a]),
            Op::Bitcast(a) => (format!("mov.{}", untyped(ty)), &[a]),
        };
        let operands: Vec<_> = operands.iter().map(|a| self.operand(*a)).collect_vec();
        let result = &self.values[value];
        let operands = operands.join(", ");
        put!(self, "{instruction} {result}, {operands};")
    }

    fn input(&mut self, value: Value, input: Input) -> fmt::Result {
        let ty = typed(self.kernel.values[value].ty);
        let result = &self.values[value];
        match input {
            Input::ThreadId(axis) => put!(self, "mov.u32 {result}, %tid.{};", axis.name()),
            Input::DispatchId(axis) => put!(self, "mov.u32 {result}, %ctaid.{};", axis.name()),
            _ => put!(self, "ld.param.{ty} {result}, [{}];", self.params[&input]),
        }
    }
}

/// The rounding of a division or a root. Only `f32` has an approximation, which takes several
/// more instructions unless it may flush subnormals.
fn accuracy(ty: Scalar, fast: bool) -> &'static str {
    if fast && ty == Scalar::F32 {
        "approx.ftz"
    } else {
        "rn"
    }
}

fn unary(op: UnaryOp, ty: Scalar, fast: bool) -> String {
    let bits = untyped(ty);
    match op {
        UnaryOp::Neg if ty.is_int() => format!("neg.s{}", ty.bits()),
        UnaryOp::Neg | UnaryOp::Abs => format!("{}.{ty}", op.name()),
        UnaryOp::Not => format!("not.{bits}"),
        UnaryOp::Sqrt => format!("sqrt.{}.{ty}", accuracy(ty, fast)),
        UnaryOp::Floor => format!("cvt.rmi.{ty}.{ty}"),
        UnaryOp::Ceil => format!("cvt.rpi.{ty}.{ty}"),
        UnaryOp::Trunc => format!("cvt.rzi.{ty}.{ty}"),
        UnaryOp::RoundTiesEven => format!("cvt.rni.{ty}.{ty}"),
        UnaryOp::CountOnes => format!("popc.{bits}"),
        UnaryOp::LeadingZeros => format!("clz.{bits}"),
        UnaryOp::TrailingZeros => unreachable!("trailing zeros are lowered"),
        UnaryOp::ReverseBits => format!("brev.{bits}"),
        UnaryOp::NativeSin => "sin.approx.ftz.f32".into(),
        UnaryOp::NativeCos => "cos.approx.ftz.f32".into(),
        UnaryOp::NativeExp2 => "ex2.approx.ftz.f32".into(),
        UnaryOp::NativeLog2 => "lg2.approx.ftz.f32".into(),
        UnaryOp::NativeRsqrt => "rsqrt.approx.ftz.f32".into(),
    }
}

fn binary(op: BinaryOp, ty: Scalar, fast: bool) -> String {
    use BinaryOp::{Add, And, Div, Mul, MulHigh, Or, Shl, Sub, Xor};
    let name = op.name();
    match op {
        // Naming a rounding is what stops the assembler from contracting.
        Add | Sub | Mul if ty.is_float() && !fast => format!("{name}.rn.{ty}"),
        Div if ty.is_float() => format!("div.{}.{ty}", accuracy(ty, fast)),
        Mul if ty.is_int() => format!("mul.lo.{}", typed(ty)),
        MulHigh => format!("mul.hi.{ty}"),
        And | Or | Xor | Shl => format!("{name}.{}", untyped(ty)),
        _ => format!("{name}.{}", typed(ty)),
    }
}

fn compare(op: CompareOp, ty: Scalar) -> String {
    match op {
        // The plain `ne` is false for a NaN.
        CompareOp::Ne if ty.is_float() => format!("setp.neu.{ty}"),
        _ => format!("setp.{}.{}", op.name(), typed(ty)),
    }
}

fn cast(from: Scalar, to: Scalar) -> String {
    let rounding = match (from.is_float(), to.is_float()) {
        (false, false) | (true, true) if from.size() == to.size() => {
            return format!("mov.{}", untyped(to));
        }
        (false, false) => "",
        (true, false) => ".rzi",
        (true, true) if to == Scalar::F64 => "",
        (_, true) => ".rn",
    };
    format!("cvt{rounding}.{}.{}", typed(to), typed(from))
}
