//! The library's functions that have no body, because the kernel language cannot say what they do.

use sarek_core::ir::{
    Address, AtomicOp, Axis, BinaryOp, Const, Input, Op, Operand, ParamKind, Scalar, StmtKind,
    UnaryOp,
};

use super::storage::Home;
use super::value::{Node, Target, Value};
use super::{Flow, Lower, Stop};
use crate::types::Ty;

impl Lower<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, generics: &[Ty], args: &[Value]) -> Flow<Value> {
        let scalar = |at: usize| generics[at].prim().map(|prim| prim.scalar()).ok_or(Stop);
        Ok(match name {
            "global_id" | "thread_id" | "block_id" | "block_dim" | "grid_dim" | "barrier"
            | "shared" => self.block_level(name, generics)?,
            "retype" => args[0].clone(),
            "uninitialized" => Value::absent(),
            "has_fast_math" => Operand::from(self.b.kernel.fast_math).into(),
            "width" => Operand::from(scalar(0)?.bits()).into(),
            "is_signed" => Operand::from(scalar(0)?.is_signed()).into(),
            "is_floating" => Operand::from(scalar(0)?.is_float()).into(),
            "len" | "element" | "window" => {
                let slice = self.pointee(&args[0]);
                match self.scalars_of(&args[1..])?[..] {
                    [index] => self.element(&slice, index)?.pointer(),
                    [start, len] => self.window(&slice, start, len).pointer(),
                    _ => self.len(&slice)?.into(),
                }
            }
            "bitcast" => {
                let operand = self.scalar(&args[0])?;
                self.b.bitcast(operand, scalar(1)?).into()
            }
            _ => match (name.strip_prefix("atomic_"), args) {
                (Some(name), [atomic, operands @ ..]) => self.atomic(name, atomic, operands)?,
                _ => self.numeric(name, args)?.into(),
            },
        })
    }

    fn scalars_of(&mut self, values: &[Value]) -> Flow<Vec<Operand>> {
        values.iter().map(|value| self.scalar(value)).collect()
    }

    /// The operation that has this name in the IR.
    fn numeric(&mut self, name: &str, args: &[Value]) -> Flow<Operand> {
        let unary = UnaryOp::ALL.iter().find(|op| op.name() == name);
        let binary = BinaryOp::ALL.iter().find(|op| op.name() == name);
        match (&self.scalars_of(args)?[..], unary, binary) {
            (&[a], Some(op), _) => Ok(self.b.unary(*op, a)),
            (&[a, b], _, Some(op)) => Ok(self.b.binary(*op, a, b)),
            (&[a, b, c], ..) if name == "mul_add" => Ok(self.b.op(self.b.ty(a), Op::Fma(a, b, c))),
            _ => self.error(format!("`{name}` has no body")),
        }
    }

    fn block_level(&mut self, name: &str, generics: &[Ty]) -> Flow<Value> {
        let is_each = self
            .b
            .kernel
            .signature
            .params
            .values()
            .any(|param| matches!(param.kind, ParamKind::Each(_)));
        if is_each && name != "global_id" {
            return self.error(format!("a kernel with `#[each]` parameters has no blocks, so it cannot call `{name}()`; take slices instead"));
        }
        match name {
            "barrier" => {
                self.b.push(StmtKind::Barrier);
                Ok(Value::unit())
            }
            "shared" if self.loops > 0 => self.error("each call of `shared()` is its own allocation, so it cannot be in a loop; call it before the loop"),
            "shared" => {
                let name = self.naming.as_deref().unwrap_or("shared").to_owned();
                Ok(self.storage(&generics[0], Home::Shared, &name)?.place().pointer())
            }
            _ => Ok(Value::fields(Axis::ALL.map(|axis| self.id(name, axis).into()))),
        }
    }

    pub(super) fn id(&mut self, name: &str, axis: Axis) -> Operand {
        let extent = u64::from(self.b.kernel.signature.block[axis as usize]);
        let input = match name {
            "block_dim" => return extent.into(),
            "thread_id" if extent == 1 => return 0u64.into(),
            "thread_id" => Input::ThreadId(axis),
            "block_id" => Input::BlockId(axis),
            "grid_dim" => Input::GridDim(axis),
            _ => {
                let (block, thread) = (self.id("block_id", axis), self.id("thread_id", axis));
                let first = self.b.binary(BinaryOp::Mul, block, extent);
                return self.add(first, thread);
            }
        };
        let narrow = self.b.input(input);
        self.b.cast(narrow, Scalar::U64)
    }

    fn atomic(&mut self, name: &str, atomic: &Value, operands: &[Value]) -> Flow<Value> {
        let (place, operands) = (self.pointee(atomic).field(0), self.scalars_of(operands)?);
        let update = AtomicOp::ALL.iter().find(|op| op.name() == name);
        let previous = self.gather(&place, |lower, target| {
            let address = lower.atomic_address(target)?;
            Ok(match (update, &operands[..]) {
                (Some(op), &[value]) => lower
                    .b
                    .op(lower.b.ty(value), Op::Atomic(*op, address, value)),
                (_, &[expected, new]) => lower
                    .b
                    .op(address.ty, Op::CompareExchange(address, expected, new)),
                (_, &[value]) => {
                    lower.b.push(StmtKind::AtomicStore(address, value));
                    Const::zero(address.ty).into()
                }
                _ => lower.b.op(address.ty, Op::AtomicLoad(address)),
            })
        })?;
        Ok(if name == "store" {
            Value::unit()
        } else {
            previous.into()
        })
    }

    fn atomic_address(&mut self, target: &Target) -> Flow<Address> {
        match target.node.node() {
            Node::Column(column) => Ok(self.address(column, target)),
            _ => self.error("an `Atomic` lives in a buffer or in shared memory, and cannot be moved out; use it through a reference"),
        }
    }
}
