//! Chooses the types and instructions of `SPV_KHR_cooperative_matrix`.

use spirv::{
    CooperativeMatrixLayout as Layout, CooperativeMatrixOperands as Operands,
    CooperativeMatrixUse as Use, FPEncoding, Op as Spv, Scope, Word,
};

use super::Emitter;
use super::declare::Pointer;
use crate::analysis::Holder;
use crate::collections::{CollectVec, MapEach};
use crate::emit::vulkan::interface::view;
use crate::ir::{Entry, MatrixType, Op, Operand, Order, Role, Scalar, StmtKind};

impl Emitter<'_> {
    /// Drivers choose an instruction by these types, so here a signed integer is declared signed.
    fn entry_type(&mut self, entry: Entry) -> Word {
        match (entry, entry.scalar()) {
            (Entry::F16, _) => self.b.ty(Spv::TypeFloat, &[16]),
            (Entry::Bf16, _) => self
                .b
                .ty(Spv::TypeFloat, &[16, FPEncoding::BFloat16KHR as Word]),
            (Entry::F32, ty) => self.ty(ty),
            (_, ty) => self.b.ty(Spv::TypeInt, &[ty.bits(), ty.is_signed().into()]),
        }
    }

    fn matrix_type(&mut self, ty: MatrixType) -> Word {
        let [rows, columns] = ty.extent();
        let entry = self.entry_type(ty.entry);
        let role = match ty.role {
            Role::A => Use::MatrixAKHR,
            Role::B => Use::MatrixBKHR,
            Role::C => Use::MatrixAccumulatorKHR,
        };
        let numbers = [Scope::Subgroup as u32, rows, columns, role as u32];
        let [scope, rows, columns, role] = numbers.map_each(|number| self.constant(number.into()));
        self.b.ty(
            Spv::TypeCooperativeMatrixKHR,
            &[entry, scope, rows, columns, role],
        )
    }

    /// The type of the matrices that something holds, if it holds any.
    pub fn held_type(&mut self, holder: Holder) -> Option<Word> {
        Some(self.matrix_type(self.interface.matrices.ty(holder)?))
    }

    /// The last operands of a load or a store.
    fn layout(
        &mut self,
        stmt: &StmtKind,
        order: Order,
        stride: Operand,
        pointer: Pointer,
    ) -> Vec<Word> {
        let layout = match order {
            Order::RowMajor => Layout::RowMajorKHR,
            Order::ColumnMajor => Layout::ColumnMajorKHR,
        };
        let layout = self.constant((layout as u32).into());
        let mut stride = self.operand(stride);
        let width = stmt.address().map_or(1, |at| view(stmt, at).2);
        if width > 1 {
            let shift = self.constant(width.trailing_zeros().into());
            stride = self.compute(Spv::ShiftRightLogical, Scalar::U32, &[stride, shift]);
        }
        [layout, stride]
            .into_iter()
            .chain(pointer.access())
            .collect_vec()
    }

    /// A statement that has a matrix of this type, or that loads one from a variable.
    pub fn matrix(&mut self, ty: MatrixType, stmt: &StmtKind, pointer: Option<Pointer>) {
        let (instruction, ty, operands) = match (stmt, pointer) {
            (&StmtKind::MatrixStore(_, order, _, stride, matrix), Some(pointer)) => {
                let first = vec![pointer.id, self.operand(matrix)];
                let operands = [first, self.layout(stmt, order, stride, pointer)].concat();
                return self.append(Spv::CooperativeMatrixStoreKHR, &operands);
            }
            (&StmtKind::Let(_, Op::MatrixLoad(_, order, _, stride)), Some(pointer)) => {
                let operands =
                    [vec![pointer.id], self.layout(stmt, order, stride, pointer)].concat();
                (Spv::CooperativeMatrixLoadKHR, ty, operands)
            }
            (&StmtKind::Let(_, Op::MatrixFill(_, each)), _) => {
                let (from, bits) = (self.kernel.ty(each), self.operand(each));
                let mut each = self.cast(bits, from, ty.entry.scalar());
                let entry = self.entry_type(ty.entry);
                if entry != self.ty(ty.entry.scalar()) {
                    each = self.result_of(Spv::Bitcast, entry, &[each]);
                }
                (Spv::CompositeConstruct, ty, vec![each])
            }
            (&StmtKind::Let(_, Op::MatrixMulAdd(_, a, b, c)), _) => {
                let mut operands = [a, b, c].map_each(|matrix| self.operand(matrix)).to_vec();
                let signed = Operands::all() - Operands::SATURATING_ACCUMULATION_KHR;
                operands.extend((ty.entry == Entry::I8).then_some(signed.bits()));
                (Spv::CooperativeMatrixMulAddKHR, ty.product()[2], operands)
            }
            (&StmtKind::Let(_, Op::Get(local)), _) => (Spv::Load, ty, vec![self.locals[local]]),
            (_, pointer) => (
                Spv::Load,
                ty,
                Vec::from_iter(pointer.map(|pointer| pointer.id)),
            ),
        };
        let ty = self.matrix_type(ty);
        self.values[stmt.defined()[0]] = self.result_of(instruction, ty, &operands);
    }
}
