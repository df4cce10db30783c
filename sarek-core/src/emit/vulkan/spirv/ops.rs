//! Instruction selection for SPIR-V. Legalisation has removed the cases that Vulkan leaves
//! undefined.

use spirv::{
    Decoration, GlslStd450Op as Library, MemorySemantics, Op as Spv, PackedVectorFormat, Scope,
    StorageClass, Word,
};

use super::Emitter;
use super::declare::{Pointer, declared};
use crate::collections::MapEach;
use crate::emit::vulkan::interface::must_not_contract;
use crate::ir::{AtomicOp, BinaryOp, CompareOp, Half, Op, Scalar, UnaryOp};

/// The one of three choices that suits a number type.
fn by_type<T>(ty: Scalar, float: T, signed: T, unsigned: T) -> T {
    match ty {
        _ if ty.is_float() => float,
        _ if ty.is_signed() => signed,
        _ => unsigned,
    }
}

impl Emitter<'_> {
    /// An operation that touches no memory.
    pub fn op(&mut self, ty: Scalar, op: Op) -> Word {
        let mut ids = Vec::new();
        op.for_each_operand(|operand| ids.push(self.operand(operand)));
        let result = match op {
            Op::Input(input) => {
                let pointer = self.input(ty, input);
                self.compute(Spv::Load, ty, &[pointer.id])
            }
            Op::Get(local) => self.compute(Spv::Load, ty, &[self.locals[local]]),
            Op::Unary(op, _) => self.unary(op, ty, &ids),
            Op::Binary(op, ..) => self.binary(op, ty, &ids),
            Op::Compare(op, a, _) => self.compute(compare(op, self.kernel.ty(a)), ty, &ids),
            Op::Fma(..) => self.call(Library::Fma, ty, &ids),
            Op::Shuffle(op, ..) => self.shuffle(op, ty, ids[0], ids[1]),
            Op::Vote(op, _) => self.vote(op, ty, ids[0]),
            Op::Select(..) => self.compute(Spv::Select, ty, &ids),
            Op::Cast(a) => self.cast(ids[0], self.kernel.ty(a), ty),
            Op::Bitcast(a) if declared(self.kernel.ty(a)) == declared(ty) => ids[0],
            Op::Bitcast(_) => self.compute(Spv::Bitcast, ty, &ids),
            // The instructions that also add saturate.
            Op::Dot(..) => {
                let dot = if ty.is_signed() { Spv::SDot } else { Spv::UDot };
                let format = PackedVectorFormat::PackedVectorFormat4x8Bit as Word;
                let product = self.compute(dot, ty, &[ids[0], ids[1], format]);
                self.compute(Spv::IAdd, ty, &[product, ids[2]])
            }
            Op::Unpack(Half::F16, side, _) => {
                let pair = self.vector(Scalar::F32, 2);
                let operands = [self.library, Library::UnpackHalf2x16 as Word, ids[0]];
                let pair = self.result_of(Spv::ExtInst, pair, &operands);
                self.compute(Spv::CompositeExtract, ty, &[pair, side as Word])
            }
            Op::Pack(Half::F16, ..) => {
                let pair = self.vector(Scalar::F32, 2);
                let pair = self.result_of(Spv::CompositeConstruct, pair, &ids);
                self.call(Library::PackHalf2x16, ty, &[pair])
            }
            _ => unreachable!("{op:?} has a pointer, or is lowered"),
        };
        if must_not_contract(self.kernel, ty, &op) {
            self.decorate(result, Decoration::NoContraction, None);
        }
        result
    }

    fn call(&mut self, function: Library, ty: Scalar, arguments: &[Word]) -> Word {
        let operands = [&[self.library, function as Word], arguments].concat();
        self.compute(Spv::ExtInst, ty, &operands)
    }

    fn unary(&mut self, op: UnaryOp, ty: Scalar, a: &[Word]) -> Word {
        let function = match op {
            UnaryOp::Neg if ty.is_float() => return self.compute(Spv::FNegate, ty, a),
            UnaryOp::Neg => return self.compute(Spv::SNegate, ty, a),
            UnaryOp::Not if ty == Scalar::Bool => return self.compute(Spv::LogicalNot, ty, a),
            UnaryOp::Not => return self.compute(Spv::Not, ty, a),
            UnaryOp::CountOnes => return self.compute(Spv::BitCount, ty, a),
            UnaryOp::ReverseBits => return self.compute(Spv::BitReverse, ty, a),
            // The highest bit of zero is at -1.
            UnaryOp::LeadingZeros => {
                let top = self.constant(31u32.into());
                let highest = self.call(Library::FindUMsb, ty, a);
                return self.compute(Spv::ISub, ty, &[top, highest]);
            }
            UnaryOp::TrailingZeros => unreachable!("{op:?} is lowered"),
            UnaryOp::Abs => Library::FAbs,
            UnaryOp::Sqrt => Library::Sqrt,
            UnaryOp::Floor => Library::Floor,
            UnaryOp::Ceil => Library::Ceil,
            UnaryOp::Trunc => Library::Trunc,
            UnaryOp::RoundTiesEven => Library::RoundEven,
            UnaryOp::NativeSin => Library::Sin,
            UnaryOp::NativeCos => Library::Cos,
            UnaryOp::NativeExp2 => Library::Exp2,
            UnaryOp::NativeLog2 => Library::Log2,
            UnaryOp::NativeRsqrt => Library::InverseSqrt,
        };
        self.call(function, ty, a)
    }

    fn binary(&mut self, op: BinaryOp, ty: Scalar, operands: &[Word]) -> Word {
        let instruction = match op {
            BinaryOp::And if ty == Scalar::Bool => Spv::LogicalAnd,
            BinaryOp::Or if ty == Scalar::Bool => Spv::LogicalOr,
            BinaryOp::Xor if ty == Scalar::Bool => Spv::LogicalNotEqual,
            BinaryOp::Add => by_type(ty, Spv::FAdd, Spv::IAdd, Spv::IAdd),
            BinaryOp::Sub => by_type(ty, Spv::FSub, Spv::ISub, Spv::ISub),
            BinaryOp::Mul => by_type(ty, Spv::FMul, Spv::IMul, Spv::IMul),
            BinaryOp::Div => by_type(ty, Spv::FDiv, Spv::SDiv, Spv::UDiv),
            BinaryOp::Rem if !ty.is_signed() => Spv::UMod,
            BinaryOp::And => Spv::BitwiseAnd,
            BinaryOp::Or => Spv::BitwiseOr,
            BinaryOp::Xor => Spv::BitwiseXor,
            BinaryOp::Shl => Spv::ShiftLeftLogical,
            BinaryOp::Shr if ty.is_signed() => Spv::ShiftRightArithmetic,
            BinaryOp::Shr => Spv::ShiftRightLogical,
            BinaryOp::Min | BinaryOp::Max if ty.is_int() => {
                let function = match (op, ty.is_signed()) {
                    (BinaryOp::Min, true) => Library::SMin,
                    (BinaryOp::Min, false) => Library::UMin,
                    (_, true) => Library::SMax,
                    (_, false) => Library::UMax,
                };
                return self.call(function, ty, operands);
            }
            BinaryOp::Rem | BinaryOp::MulHigh | BinaryOp::Min | BinaryOp::Max => {
                unreachable!("{op:?} of {ty} is lowered")
            }
        };
        self.compute(instruction, ty, operands)
    }

    pub fn cast(&mut self, a: Word, from: Scalar, to: Scalar) -> Word {
        if declared(from) == declared(to) {
            return a;
        }
        let from_float = by_type(to, Spv::FConvert, Spv::ConvertFToS, Spv::ConvertFToU);
        let instruction = if to.is_float() {
            by_type(from, from_float, Spv::ConvertSToF, Spv::ConvertUToF)
        } else {
            by_type(from, from_float, Spv::SConvert, Spv::UConvert)
        };
        self.compute(instruction, to, &[a])
    }

    /// The scope and the semantics of a relaxed atomic.
    pub fn ordering(&mut self, pointer: Pointer) -> [Word; 2] {
        let scope = match pointer.class {
            StorageClass::Workgroup => Scope::Workgroup,
            _ => Scope::Device,
        };
        [scope as u32, MemorySemantics::RELAXED.bits()].map_each(|word| self.constant(word.into()))
    }

    /// An operation on what `pointer` points to.
    pub fn access(&mut self, ty: Scalar, op: Op, pointer: Pointer) -> Word {
        if let Op::Load(at) = op {
            let loaded = self.compute(Spv::Load, at.ty, &pointer.operands(None));
            return self.cast(loaded, at.ty, ty);
        }
        let [scope, relaxed] = self.ordering(pointer);
        let (instruction, rest) = match op {
            Op::Atomic(op, _, a) => (atomic(op, ty), vec![self.operand(a)]),
            Op::CompareExchange(_, old, new) => {
                let rest = vec![relaxed, self.operand(new), self.operand(old)];
                (Spv::AtomicCompareExchange, rest)
            }
            _ => (Spv::AtomicLoad, Vec::new()),
        };
        self.compute(
            instruction,
            ty,
            &[&[pointer.id, scope, relaxed], &*rest].concat(),
        )
    }
}

fn compare(op: CompareOp, ty: Scalar) -> Spv {
    use Spv::*;
    match op {
        CompareOp::Eq if ty == Scalar::Bool => LogicalEqual,
        CompareOp::Ne if ty == Scalar::Bool => LogicalNotEqual,
        CompareOp::Eq => by_type(ty, FOrdEqual, IEqual, IEqual),
        CompareOp::Ne => by_type(ty, FUnordNotEqual, INotEqual, INotEqual),
        CompareOp::Lt => by_type(ty, FOrdLessThan, SLessThan, ULessThan),
        CompareOp::Le => by_type(ty, FOrdLessThanEqual, SLessThanEqual, ULessThanEqual),
        CompareOp::Gt => by_type(ty, FOrdGreaterThan, SGreaterThan, UGreaterThan),
        CompareOp::Ge => by_type(
            ty,
            FOrdGreaterThanEqual,
            SGreaterThanEqual,
            UGreaterThanEqual,
        ),
    }
}

fn atomic(op: AtomicOp, ty: Scalar) -> Spv {
    match op {
        AtomicOp::Add => Spv::AtomicIAdd,
        AtomicOp::Min if ty.is_signed() => Spv::AtomicSMin,
        AtomicOp::Min => Spv::AtomicUMin,
        AtomicOp::Max if ty.is_signed() => Spv::AtomicSMax,
        AtomicOp::Max => Spv::AtomicUMax,
        AtomicOp::And => Spv::AtomicAnd,
        AtomicOp::Or => Spv::AtomicOr,
        AtomicOp::Xor => Spv::AtomicXor,
        AtomicOp::Swap => Spv::AtomicExchange,
        AtomicOp::FloatAdd => Spv::AtomicFAddEXT,
        AtomicOp::F16Add | AtomicOp::Bf16Add => unreachable!("{op:?} is lowered"),
    }
}
