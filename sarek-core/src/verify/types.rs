//! Checks the types of one statement, whose operands are known to be in scope.

use super::{Checked, ensure};
use crate::collections::CollectVec;
use crate::ids::IdMap;
use crate::ir::{
    Address, AtomicOp, BinaryOp, CompareOp, Input, Kernel, Local, MatrixType, MessageId, Op,
    Operand, ParamId, ParamKind, Role, Scalar, SharedLen, Space, StmtKind, UnaryOp, Unroll, VoteOp,
};
use crate::layout::{Binding, GridUse, Layout, field_type, leaves};

pub(super) struct Types<'a> {
    pub(super) kernel: &'a Kernel,
    layout: Layout,
    /// The type of each [`Input::Arg`].
    args: IdMap<ParamId, Vec<Scalar>>,
}

#[inline(never)]
pub(super) fn expect(found: Scalar, wanted: Scalar) -> Checked {
    ensure!(found == wanted, "expected {wanted}, found {found}");
    Ok(())
}

fn expect_or_widened(found: Scalar, wanted: Scalar) -> Checked {
    if found == wanted.widened() {
        return Ok(());
    }
    expect(found, wanted)
}

impl<'a> Types<'a> {
    pub(super) fn new(kernel: &'a Kernel) -> Self {
        let args = kernel.signature.params.map(|param| match param.kind {
            ParamKind::Value => {
                let leaves = leaves(&param.ty).into_iter();
                leaves.map(|leaf| field_type(leaf.ty)).collect_vec()
            }
            _ => Vec::new(),
        });
        let layout = Layout::new(&kernel.signature, GridUse::default());
        Self {
            kernel,
            layout,
            args,
        }
    }

    pub(super) fn stmt(&self, stmt: &StmtKind) -> Checked {
        match stmt {
            StmtKind::Let(value, op) => self.op(op, self.kernel.values[*value].ty),
            StmtKind::Set(local, a) => self.expect(*a, self.local(*local)?),
            StmtKind::Store(at, a) => {
                self.address(at, true)?;
                expect_or_widened(self.kernel.ty(*a), at.ty)
            }
            StmtKind::AtomicStore(at, a) => {
                self.atomic(at, true)?;
                expect_or_widened(self.kernel.ty(*a), at.ty)
            }
            StmtKind::LoadWide(values, at) => {
                let values: Vec<_> = values.iter().copied().map(Operand::Value).collect_vec();
                self.wide(at, &values, false)
            }
            StmtKind::StoreWide(at, operands) => self.wide(at, operands, true),
            StmtKind::MatrixStore(ty, _, at, stride, a) => {
                ensure!(ty.role == Role::C, "only a C is stored");
                self.matrix_access(*ty, at, true)?;
                self.expect_all(&[*stride, *a], Scalar::U32)
            }
            StmtKind::CopyAsync(to, from) => {
                let spaces = (self.address(to, true)?, self.address(from, false)?);
                ensure!(
                    matches!(
                        spaces,
                        (Space::Shared(_, SharedLen::Fixed(_)), Space::Buffer { .. })
                    ) && self.kernel.is_read_only(from.memory),
                    "a copy goes from a read-only buffer to a shared array of fixed length"
                );
                expect(from.ty, to.ty)
            }
            StmtKind::Tile(op) => self.tile(op),
            StmtKind::Assembly(assembly) => {
                let exists = |memory| self.kernel.memories.get(memory).is_some();
                ensure!(assembly.memory.is_none_or(exists), "no such memory");
                Ok(())
            }
            StmtKind::If(test, ..) => self.expect(*test, Scalar::Bool),
            StmtKind::Check(test, message, args) => {
                self.expect(*test, Scalar::Bool)?;
                self.message(*message, args)
            }
            StmtKind::Print(message, args) => self.message(*message, args),
            StmtKind::Loop(_, hints, _) => {
                ensure!(
                    hints.unroll != Unroll::By(0),
                    "no loop unrolls to no copies"
                );
                Ok(())
            }
            StmtKind::Block(..)
            | StmtKind::Fence(_)
            | StmtKind::CommitCopies
            | StmtKind::WaitCopies(_)
            | StmtKind::Break(_)
            | StmtKind::Return
            | StmtKind::Barrier => Ok(()),
        }
    }

    fn op(&self, op: &Op, ty: Scalar) -> Checked {
        match *op {
            Op::Input(input) => expect(ty, self.input(input)?),
            Op::Unary(op, a) => {
                let from = self.kernel.ty(a);
                ensure!(op.accepts(from), "`{}` takes no {from}", op.name());
                expect(ty, op.result(from))
            }
            Op::Binary(op, a, b) => {
                ensure!(op.accepts(ty), "`{}` takes no {ty}", op.name());
                let shifts = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
                self.expect(a, ty)?;
                self.expect(b, if shifts { Scalar::U32 } else { ty })
            }
            Op::Compare(op, a, b) => {
                let from = self.kernel.ty(a);
                ensure!(op.accepts(from), "`{}` takes no {from}", op.name());
                self.expect(b, from)?;
                expect(ty, Scalar::Bool)
            }
            Op::Fma(a, b, c, _) => {
                ensure!(ty.is_float(), "`fma` takes no {ty}");
                self.expect_all(&[a, b, c], ty)
            }
            Op::Dot(a, b, c) => {
                let is_word = matches!(ty, Scalar::U32 | Scalar::I32);
                ensure!(is_word, "`dot` takes no {ty}");
                self.expect_all(&[a, b, c], ty)
            }
            Op::Unpack(_, _, a) => {
                self.expect(a, Scalar::U32)?;
                expect(ty, Scalar::F32)
            }
            Op::Pack(_, low, high) => {
                self.expect_all(&[low, high], Scalar::F32)?;
                expect(ty, Scalar::U32)
            }
            Op::Pairwise(_, op, a, b) => {
                let exists = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
                ensure!(exists, "there is no pairwise `{}`", op.name());
                self.expect_all(&[a, b], Scalar::U32)?;
                expect(ty, Scalar::U32)
            }
            Op::Select(test, a, b) => {
                self.expect(test, Scalar::Bool)?;
                self.expect(a, ty)?;
                self.expect(b, ty)
            }
            Op::Cast(a) => {
                let from = self.kernel.ty(a);
                let allowed = ty.is_int() || (ty.is_float() && from != Scalar::Bool);
                ensure!(allowed, "no cast from {from} to {ty}");
                Ok(())
            }
            Op::Bitcast(a) => {
                let from = self.kernel.ty(a);
                let allowed = from.size() == ty.size() && ![from, ty].contains(&Scalar::Bool);
                ensure!(allowed, "no bitcast from {from} to {ty}");
                Ok(())
            }
            Op::Get(local) => expect(ty, self.local(local)?),
            Op::Load(at) => {
                self.address(&at, false)?;
                expect_or_widened(ty, at.ty)
            }
            Op::AtomicLoad(at) => {
                self.atomic(&at, false)?;
                expect_or_widened(ty, at.ty)
            }
            Op::Atomic(AtomicOp::FloatAdd, at, a) => {
                self.atomic(&at, true)?;
                expect(at.ty, Scalar::U32)?;
                self.expect(a, Scalar::F32)?;
                expect(ty, Scalar::F32)
            }
            Op::Atomic(op, at, a) => {
                let is_allowed = match op.half() {
                    Some(_) => at.ty.widened() == Scalar::U32 && !self.kernel.is_private(at.memory),
                    None => at.ty != Scalar::U16,
                };
                ensure!(
                    is_allowed,
                    "there is no atomic `{}` of this {}",
                    op.name(),
                    at.ty
                );
                self.update(&at, &[a], ty)
            }
            Op::CompareExchange(at, a, b) => self.update(&at, &[a, b], ty),
            Op::Shuffle(_, a, n) => {
                self.expect(a, ty)?;
                self.expect(n, Scalar::U32)
            }
            Op::Vote(op, test) => {
                self.expect(test, Scalar::Bool)?;
                match op {
                    VoteOp::Any | VoteOp::All => expect(ty, Scalar::Bool),
                    VoteOp::Ballot => expect(ty, Scalar::U64),
                }
            }
            Op::Uniform(_, a) => self.expect(a, ty),
            Op::MatrixFill(matrix, each) => {
                ensure!(matrix.is_valid(), "there is no such matrix");
                expect_or_widened(self.kernel.ty(each), matrix.entry.scalar())?;
                expect(ty, Scalar::U32)
            }
            Op::MatrixLoad(matrix, _, at, stride) => {
                self.matrix_access(matrix, &at, false)?;
                self.expect(stride, Scalar::U32)?;
                expect(ty, Scalar::U32)
            }
            Op::MatrixMulAdd(matrix, a, b, c) => {
                ensure!(
                    matrix.is_valid() && matrix.role == Role::A,
                    "there is no such A"
                );
                self.expect_all(&[a, b, c], Scalar::U32)?;
                expect(ty, Scalar::U32)
            }
        }
    }

    fn matrix_access(&self, ty: MatrixType, at: &Address, writes: bool) -> Checked {
        ensure!(ty.is_valid(), "there is no such matrix");
        match self.address(at, writes)? {
            Space::Shared(Scalar::U32, SharedLen::Fixed(_)) => Ok(()),
            Space::Shared(_, SharedLen::Fixed(_)) | Space::Buffer { .. } => {
                expect(at.ty, ty.entry.scalar())
            }
            _ => Err("a matrix is in a buffer, or in a shared array of fixed length".into()),
        }
    }

    pub(super) fn expect(&self, operand: Operand, wanted: Scalar) -> Checked {
        expect(self.kernel.ty(operand), wanted)
    }

    pub(super) fn expect_all(&self, operands: &[Operand], wanted: Scalar) -> Checked {
        operands.iter().try_for_each(|x| self.expect(*x, wanted))
    }

    fn local(&self, local: Local) -> Checked<Scalar> {
        Ok(self.kernel.locals.get(local).ok_or("no such local")?.ty)
    }

    fn input(&self, input: Input) -> Checked<Scalar> {
        match input {
            Input::Arg(param, leaf) => {
                let leaves = self.args.get(param).ok_or("no such parameter")?;
                return Ok(*leaves.get(leaf as usize).ok_or("no such argument")?);
            }
            Input::Len(param) => {
                let param = self.kernel.signature.params.get(param);
                let kind = param.ok_or("no such parameter")?.kind;
                ensure!(kind != ParamKind::Value, "the parameter has no length");
            }
            Input::ViewOffset(binding) => {
                let binding = self.layout.bindings().get(binding as usize);
                ensure!(
                    matches!(binding, Some(Binding::Buffer { .. })),
                    "no buffer has that binding"
                );
            }
            Input::ThreadId(_)
            | Input::BlockId(_)
            | Input::GridDim(_)
            | Input::Subgroup(_)
            | Input::DispatchId(_)
            | Input::BlockBase(_) => {}
        }
        Ok(Scalar::U32)
    }

    pub(super) fn address(&self, at: &Address, writes: bool) -> Checked<&Space> {
        let memory = self.kernel.memories.get(at.memory);
        let space = &memory.ok_or("no such memory")?.space;
        let index = self.kernel.ty(at.index);
        ensure!(
            matches!(index, Scalar::U32 | Scalar::U64),
            "an index is a u32 or u64, not {index}"
        );
        ensure!(at.ty != Scalar::Bool, "memory holds a bool as a u8");
        let ty = match *space {
            Space::Buffer { .. } => at.ty,
            Space::Shared(ty, _)
            | Space::Private(ty, _)
            | Space::Fragment(ty, _)
            | Space::Constant(ty, _) => ty,
            Space::Report => Scalar::U32,
        };
        ensure!(at.ty == ty, "the memory holds {ty}, not {}", at.ty);
        ensure!(
            !(writes && self.kernel.is_read_only(at.memory)),
            "the memory is read-only"
        );
        Ok(space)
    }

    fn wide(&self, at: &Address, scalars: &[Operand], writes: bool) -> Checked {
        let mut own = *at;
        if let Some(info) = self.kernel.memories.get(at.memory)
            && let Space::Shared(narrow, _) = info.space
            && narrow.widened() != narrow
            && at.ty == Scalar::U32
        {
            own.ty = narrow;
        }
        let space = self.address(&own, writes)?;
        ensure!(
            matches!(space, Space::Buffer { .. } | Space::Shared(..)),
            "only buffers and shared memory have wide accesses"
        );
        let (count, size) = (scalars.len(), at.ty.size());
        ensure!(
            matches!((count, size), (1 | 2 | 4, 4) | (1 | 2, 8)),
            "no wide access has {count} scalars of type {}",
            at.ty
        );
        self.expect_all(scalars, at.ty)
    }

    fn atomic(&self, at: &Address, writes: bool) -> Checked {
        let space = self.address(at, writes)?;
        ensure!(
            !matches!(space, Space::Constant(..)),
            "constant memory has no atomics"
        );
        let is_half = at.ty == Scalar::U16 && matches!(space, Space::Buffer { .. });
        ensure!(
            is_half || at.ty.is_int() && at.ty.size() >= 4,
            "an atomic is a 32- or 64-bit integer, not {}",
            at.ty
        );
        Ok(())
    }

    fn update(&self, at: &Address, operands: &[Operand], ty: Scalar) -> Checked {
        self.atomic(at, true)?;
        self.expect_all(operands, ty)?;
        expect_or_widened(ty, at.ty)
    }

    fn message(&self, message: MessageId, args: &[Operand]) -> Checked {
        let message = self.kernel.messages.get(message);
        let wanted = &message.ok_or("no such message")?.args;
        ensure!(
            args.len() == wanted.len(),
            "the message takes {} arguments",
            wanted.len()
        );
        let mut pairs = args.iter().zip(wanted);
        pairs.try_for_each(|(arg, ty)| expect_or_widened(self.kernel.ty(*arg), *ty))
    }
}

impl UnaryOp {
    /// Whether the operand may have type `ty`.
    pub(crate) fn accepts(self, ty: Scalar) -> bool {
        use UnaryOp::*;
        match self {
            Neg => ty != Scalar::Bool,
            Not => !ty.is_float(),
            Abs | Sqrt | Floor | Ceil | Trunc | RoundTiesEven => ty.is_float(),
            CountOnes | LeadingZeros | TrailingZeros | ReverseBits => ty.is_int(),
            NativeSin | NativeCos | NativeExp2 | NativeLog2 | NativeRsqrt => ty == Scalar::F32,
        }
    }
}

impl BinaryOp {
    /// Whether the first operand may have type `ty`.
    pub(crate) fn accepts(self, ty: Scalar) -> bool {
        use BinaryOp::*;
        match self {
            Add | Sub | Mul | Div | Min | Max => ty != Scalar::Bool,
            MulHigh => matches!(ty, Scalar::U32 | Scalar::U64),
            Rem | Shl | Shr => ty.is_int(),
            And | Or | Xor => !ty.is_float(),
        }
    }
}

impl CompareOp {
    /// Whether the operands may have type `ty`.
    pub(crate) fn accepts(self, ty: Scalar) -> bool {
        ty != Scalar::Bool || matches!(self, Self::Eq | Self::Ne)
    }
}
