//! The intrinsics for cooperative matrices and asynchronous copies.
//!
//! Also reports, at the user's call, each use of a matrix that hardware has no meaning for.

use std::collections::BTreeSet;

use sarek_core::analysis::{self, Misuse};
use sarek_core::ir::{
    Address, BinaryOp, Entry, MatrixType, Op, Operand, Order, Role, Scalar, SharedLen, Space,
    StmtKind,
};
use sarek_core::verify::Verified;

use super::value::{Place, Referent, Value, ValueKind};
use super::{Failed, Flow, IrGen, SourceMap};
use crate::typeck::{Head, Ty, TyCtxt};

/// The width of most hardware's subgroups, each of which must be full.
const LANES: u64 = 32;

/// Whether [`IrGen::matrix_intrinsic`] provides the function of this name.
pub(super) fn provides(name: &str) -> bool {
    name.starts_with("matrix_")
        || [
            "bytes_in",
            "byte_offset",
            "copy_piece",
            "commit_copies",
            "wait_copies",
        ]
        .contains(&name)
}

impl IrGen<'_> {
    pub(super) fn matrix_intrinsic(
        &mut self,
        name: &str,
        generics: &[Ty],
        args: &[Value],
    ) -> Flow<Value> {
        match name {
            "bytes_in" => {
                return Ok(Operand::from(u64::from(self.number(&generics[0])?.size())).into());
            }
            "byte_offset" => {
                let place = self.number_at(&generics[0], &args[0]);
                let offset = self.gather(&place, |cx, referent| {
                    let at = cx.reachable(referent)?;
                    Ok(cx
                        .b
                        .binary(BinaryOp::Mul, at.index, u64::from(at.ty.size())))
                });
                return Ok(offset?.into());
            }
            "copy_piece" => self.copy_piece(&generics[0], args)?,
            "commit_copies" => self.b.push(StmtKind::CommitCopies),
            "wait_copies" => match self.scalar(&args[0])?.constant() {
                Some(left) if left.bits() <= 8 => {
                    self.b.push(StmtKind::WaitCopies(left.bits() as u32))
                }
                _ => return self.error("`wait_copies()` takes a constant from 0 to 8"),
            },
            _ => return self.matrix_operation(name, generics, args),
        }
        Ok(Value::unit())
    }

    fn matrix_operation(&mut self, name: &str, generics: &[Ty], args: &[Value]) -> Flow<Value> {
        let ty = self.matrix_type(&generics[0])?;
        let called = self.called_method();
        self.refuse_without_blocks(&called)?;
        let threads = self.b.kernel.signature.block_size();
        if !threads.is_multiple_of(LANES) {
            return self.error(format!(
                "matrices need full subgroups, so the block must have a multiple of {LANES} threads, and it has {threads}"
            ));
        }
        self.source_map.collectives.insert(self.b.span, called);
        let op = match (name, args) {
            ("matrix_fill", [each]) if generics[1].prim().is_some() => {
                Op::MatrixFill(ty, self.scalar(each)?)
            }
            ("matrix_fill", [each]) => Op::MatrixFill(ty, self.scalar(&each.field(0))?),
            ("matrix_mul_add", [a, b, c]) => {
                Op::MatrixMulAdd(ty, self.scalar(a)?, self.scalar(b)?, self.scalar(c)?)
            }
            _ => return self.matrix_access(ty, &generics[1], args),
        };
        Ok(self.b.op(Scalar::U32, op).into())
    }

    /// A load, or with one more argument a store.
    fn matrix_access(&mut self, ty: MatrixType, entry: &Ty, args: &[Value]) -> Flow<Value> {
        let by_rows = self.scalar(&args[0])? == true.into();
        let order = if by_rows {
            Order::RowMajor
        } else {
            Order::ColumnMajor
        };
        let place = self.number_at(entry, &args[1]);
        let stride = self.scalar(&args[2])?;
        let Some(matrix) = args.get(3) else {
            let loaded = self.gather(&place, |cx, referent| {
                let at = cx.reachable(referent)?;
                Ok(cx.b.op(Scalar::U32, Op::MatrixLoad(ty, order, at, stride)))
            });
            return Ok(loaded?.into());
        };
        let matrix = self.scalar(matrix)?;
        self.dispatch(&place, |cx, referent| {
            let at = cx.reachable(referent)?;
            // rustc refuses a write through `&`, and its message is the one to show.
            if cx.b.kernel.is_read_only(at.memory) {
                cx.tcx.give_up();
            }
            cx.b.push(StmtKind::MatrixStore(ty, order, at, stride, matrix));
            Ok(())
        })?;
        Ok(Value::unit())
    }

    fn copy_piece(&mut self, element: &Ty, args: &[Value]) -> Flow<()> {
        self.refuse_without_blocks("copy_async")?;
        let [to, from] = [&args[0], &args[1]].map(|pointer| self.number_at(element, pointer));
        self.dispatch(&to, |cx, referent| {
            let to = cx.reachable(referent)?;
            cx.dispatch(&from, |cx, referent| {
                let from = cx.reachable(referent)?;
                let kernel = &cx.b.kernel;
                let is_shared = matches!(kernel.memories[to.memory].space, Space::Shared(..));
if !is_shared || !kernel.is_read_only(from.memory) {
                    return cx.error(
                        "`copy_async()` copies to a `shared()` array from a `&[T]` parameter; use `copy_from_slice` for anything else",
                    );
                }
                cx.b.push(StmtKind::CopyAsync(to, from));
                Ok(())
            })
        })
    }

    /// The name of the library's struct that `ty` is, if it is one.
    fn library_struct(&self, ty: &Ty, names: &[&str]) -> Option<usize> {
        let Head::Adt(def) = ty.head else { return None };
        names
            .iter()
            .position(|name| self.tcx.is_library_item(def, name))
    }

    fn half(&self, ty: &Ty) -> Option<Entry> {
        Some([Entry::F16, Entry::Bf16][self.library_struct(ty, &["f16", "bf16"])?])
    }

    /// The scalar as which memory holds a number.
    fn number(&mut self, ty: &Ty) -> Flow<Scalar> {
        let scalar = ty
            .prim()
            .map(|prim| prim.scalar())
            .or(self.half(ty).map(Entry::scalar));
        match scalar {
            Some(scalar) if scalar != Scalar::Bool => Ok(scalar),
            _ => self.error(
                "only numbers, `f16` and `bf16` are copied so; flatten arrays with `as_flattened`",
            ),
        }
    }

    /// The place of the scalar in the number that `pointer` points to.
    fn number_at(&mut self, ty: &Ty, pointer: &Value) -> Place {
        let place = self.pointee(pointer);
        if ty.prim().is_some() {
            place
        } else {
            place.field(0)
        }
    }

    /// The address of a scalar that matrices and copies can reach.
    fn reachable(&mut self, referent: &Referent) -> Flow<Address> {
        if let ValueKind::Column(column) = referent.value.kind()
            && let Space::Buffer { .. } | Space::Shared(_, SharedLen::Fixed(_)) =
                self.b.kernel.memories[column.memory].space
        {
            return Ok(self.address(column, referent));
        }
        self.error(
            "matrices and `copy_async()` reach only buffers and `shared()` arrays, and not local arrays, constants or `#[shared]` parameters",
        )
    }

    fn matrix_type(&mut self, ty: &Ty) -> Flow<MatrixType> {
        let role = self
            .library_struct(ty, &["MatrixA", "MatrixB", "MatrixC"])
            .ok_or(Failed)?;
        let role = Role::ALL[role];
        let args = ty.args();
        let mut shape = [0; 3];
        for (size, arg) in shape.iter_mut().zip(&args[1..]) {
            match self.length(arg)? {
                len if MatrixType::allows(len.into()) => *size = len as u8,
                len => {
                    return self.error(format!(
                        "a matrix's dimension is 4, 8, 16, 32 or 64, and not {len}"
                    ));
                }
            }
        }
        let scalar = args[0].prim().map(|prim| prim.scalar().name());
        let entry = Entry::ALL
            .iter()
            .copied()
            .find(|entry| Some(entry.name()) == scalar);
        let ty = entry
            .or(self.half(&args[0]))
            .map(|entry| MatrixType { role, entry, shape });
        match ty.filter(|ty| ty.is_valid()) {
            Some(ty) => Ok(ty),
            None => self.error("a `MatrixC` holds `f32`, `i32` or `u32`, and the others `f16`, `bf16`, `i8` or `u8`"),
        }
    }

    /// The name of the library's function that the user's code called.
    fn called_method(&self) -> String {
        let users = self.frames.iter().rposition(|frame| !frame.in_library);
        let frame = self.frames.get(users.map_or(0, |at| at + 1));
        frame.map_or("matrix".into(), |frame| {
            self.tcx.def(frame.def).name.to_string()
        })
    }
}

impl SourceMap {
    /// Reports each use of a matrix that hardware has no meaning for.
    pub(super) fn refuse_misuses(&self, tcx: &TyCtxt, kernel: &Verified) {
        let mut reported = BTreeSet::new();
        for (span, misuse) in analysis::matrix_misuses(kernel) {
            // A matrix that differs makes all that is computed from it differ.
            if !reported.insert((misuse != Misuse::Differs).then_some(span)) {
                continue;
            }
            let message = match misuse {
                Misuse::Escapes => {
                    "a matrix belongs to its whole subgroup, so it cannot pass between threads or be put in shared memory; store its entries instead"
                }
                Misuse::TwoOrders => {
                    "one variable cannot hold both row-major and column-major factors; call `mul_add` beside each load"
                }
                Misuse::Differs => {
                    "every thread of a subgroup must give this call the same matrices, slice, stride and value, and one may differ; compute them from `subgroup::id()`"
                }
            };
            tcx.error(self.sites[span], message);
        }
    }
}
