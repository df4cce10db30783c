//! Spells the types and functions of `GL_KHR_cooperative_matrix`.

use std::fmt;

use super::Emitter;
use super::expr::Expr;
use super::spelling::type_name;
use crate::analysis::Holder;
use crate::collections::MapEach;
use crate::emit::vulkan::interface::view;
use crate::ir::{Address, Entry, MatrixType, Op, Operand, Order, Role, Scalar, Span, StmtKind};

fn matrix_name(ty: MatrixType) -> String {
    let entry = match ty.entry {
        Entry::F16 => "float16_t",
        Entry::Bf16 => "bfloat16_t",
        other => type_name(other.scalar()),
    };
    let role = match ty.role {
        Role::A => "A",
        Role::B => "B",
        Role::C => "Accumulator",
    };
    let [rows, columns] = ty.extent();
    format!("coopmat<{entry}, gl_ScopeSubgroup, {rows}, {columns}, gl_MatrixUse{role}>")
}

impl Emitter<'_> {
    /// The type as which something that the IR gives type `ty` is declared.
    pub fn held_name(&self, holder: Holder, ty: Scalar) -> String {
        let matrix = self.interface.matrices.ty(holder);
        matrix.map_or_else(|| type_name(ty).into(), matrix_name)
    }

    /// The last arguments of a load or a store.
    fn layout(&self, stmt: &StmtKind, order: Order, at: &Address, stride: Operand) -> String {
        let view = view(stmt, at);
        let [index, stride] = [at.index, stride].map_each(|count| match view.2 {
            1 => self.whole(count),
            width => format!("{} >> {}", self.part(count), width.trailing_zeros()),
        });
        let order = if order == Order::RowMajor {
            "Row"
        } else {
            "Column"
        };
        let array = &self.arrays[&view].name;
        format!("{array}, {index}, {stride}, gl_CooperativeMatrixLayout{order}Major")
    }

    /// A matrix operation that has this type.
    pub fn matrix(&mut self, span: Span, ty: MatrixType, stmt: &StmtKind) -> fmt::Result {
        let &StmtKind::Let(value, op) = stmt else {
            let &StmtKind::MatrixStore(_, order, at, stride, matrix) = stmt else {
                unreachable!("no other statement is a matrix operation");
            };
            let matrix = self.whole(matrix);
            let layout = self.layout(stmt, order, &at, stride);
            return self.start(span, &format!("coopMatStore({matrix}, {layout});"));
        };
        let name = self.names.fresh(self.kernel.values[value].name.as_deref());
        let declared = self.held_name(Holder::Operand(value.into()), Scalar::U32);
        let rest = match op {
            Op::MatrixLoad(_, order, at, stride) => {
                format!(
                    "; coopMatLoad({name}, {})",
                    self.layout(stmt, order, &at, stride)
                )
            }
            Op::MatrixMulAdd(_, a, b, c) => {
                format!(
                    " = coopMatMulAdd({})",
                    [a, b, c].map_each(|matrix| self.whole(matrix)).join(", ")
                )
            }
            Op::MatrixFill(_, each) => {
                let bits = format!(
                    "{}({})",
                    type_name(ty.entry.scalar()),
                    self.unfolded(span, each)?
                );
                match ty.entry {
                    Entry::F16 => format!(" = {declared}(uint16BitsToFloat16({bits}))"),
                    Entry::Bf16 => format!(" = {declared}(uintBitsToBFloat16EXT({bits}))"),
                    _ => format!(" = {declared}({bits})"),
                }
            }
            _ => unreachable!("no other operation makes a matrix"),
        };
        self.start(span, &format!("{declared} {name}{rest};"))?;
        self.values[value] = Expr::atom(name);
        Ok(())
    }
}
