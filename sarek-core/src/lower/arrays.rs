//! Indexes small arrays and tables with selects, so that they need no memory.
//!
//! NVIDIA's Vulkan driver reads some of them wrongly once an index is not a constant. Never touches
//! memory that another thread can see.

use super::rewrite;
use crate::ir::{Address, Builder, CompareOp, Const, Kernel, Op, Operand, Space, StmtKind};

/// The longest array whose every element is worth a select at each access.
const MAX_LEN: usize = 40;

/// Replaces each access at a run-time index with one to every element. Simplification then turns
/// the array into locals, and the table into constants.
pub(crate) fn select_elements(kernel: Kernel) -> Kernel {
    rewrite::statements(kernel, |b, stmt| {
        let at = *stmt.address().filter(|at| at.index.constant().is_none())?;
        let len = match &b.kernel.memories[at.memory].space {
            Space::Private(_, len) => *len as usize,
            Space::Constant(_, entries) => entries.len(),
            _ => return None,
        };
        let positions = 0..u32::try_from(len).ok().filter(|_| len <= MAX_LEN)?;
        match *stmt {
            StmtKind::Let(value, Op::Load(_)) => positions.fold(None, |found, position| {
                let (element, is_meant) = element(b, at, position);
                let held = b.op(b.ty(value), Op::Load(element));
                Some(found.map_or(held, |found| b.select(is_meant, held, found)))
            }),
            StmtKind::Store(_, value) => {
                let stores = positions.map(|position| {
                    let (element, is_meant) = element(b, at, position);
                    let held = b.op(b.ty(value), Op::Load(element));
                    StmtKind::Store(element, b.select(is_meant, value, held))
                });
                let mut stores: Vec<_> = stores.collect();
                *stmt = stores.pop()?;
                stores.into_iter().for_each(|store| b.push(store));
                None
            }
            _ => None,
        }
    })
}

/// The element at `position`, and whether it is the one that `at` means.
fn element(b: &mut Builder, at: Address, position: u32) -> (Address, Operand) {
    let index = Const::new(b.ty(at.index), position.into()).into();
    (
        Address { index, ..at },
        b.compare(CompareOp::Eq, at.index, index),
    )
}
