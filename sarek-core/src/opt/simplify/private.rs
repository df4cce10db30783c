//! Simplifies accesses to memory that no other thread writes. Atomics there become plain accesses,
//! and a private array that only constants index becomes one local for each element (scalar
//! replacement).

use crate::analysis::constant_indexed;
use crate::collections::HashedMap;
use crate::ir::{
    Address, Builder, CompareOp, Kernel, Op, StmtKind, Value, Variable, contains, walk_mut,
};
use crate::transform::rewrite;

/// Turns each atomic on private or read-only memory into plain accesses.
pub(super) fn plain_atomics(kernel: Kernel) -> Kernel {
    if !contains(&kernel.body, |stmt| {
        unshared_atomic(&kernel, stmt).is_some()
    }) {
        return kernel;
    }
    rewrite::replace(kernel, |b, stmt| {
        let Some(at) = unshared_atomic(&b.kernel, stmt) else {
            return false;
        };
        match *stmt {
            StmtKind::AtomicStore(_, a) => b.push(StmtKind::Store(at, a)),
            StmtKind::Let(value, op) if op.writes() => update(b, value, at, op),
            _ => b.push(StmtKind::Let(stmt.defined()[0], Op::Load(at))),
        }
        true
    })
}

fn unshared_atomic(kernel: &Kernel, stmt: &StmtKind) -> Option<Address> {
    let (StmtKind::AtomicStore(at, _)
    | StmtKind::Let(_, Op::AtomicLoad(at) | Op::Atomic(_, at, _) | Op::CompareExchange(at, ..))) =
        *stmt
    else {
        return None;
    };
    (kernel.is_private(at.memory) || kernel.is_read_only(at.memory)).then_some(at)
}

fn update(b: &mut Builder, before: Value, at: Address, op: Op) {
    let bits = b.load(at);
    b.push(StmtKind::Let(before, Op::Bitcast(bits)));
    let after = match op {
        Op::Atomic(op, _, a) => op.combiner().map_or(a, |op| b.binary(op, before.into(), a)),
        Op::CompareExchange(_, expected, new) => {
            let matches = b.compare(CompareOp::Eq, bits, expected);
            b.select(matches, new, bits)
        }
        _ => unreachable!("no other operation writes"),
    };
    let after = b.bitcast(after, at.ty);
    b.push(StmtKind::Store(at, after));
}

/// Turns each private array that only constants index into locals, and says if there was one.
pub(super) fn promote(kernel: &mut Kernel) -> bool {
    let simple = constant_indexed(kernel);
    if !simple.values().any(|is_simple| *is_simple) {
        return false;
    }
    let mut elements = HashedMap::default();
    walk_mut(&mut kernel.body, &mut |stmt| {
        let Some(at) = stmt.kind.address().filter(|at| simple[at.memory]) else {
            return;
        };
        let index = at
            .index
            .constant()
            .expect("only constants index this array")
            .bits();
        let local = *elements.get_or_insert_with((at.memory, index), || {
            let name = Some(format!("{}_{index}", kernel.memories[at.memory].name));
            kernel.locals.push(Variable { ty: at.ty, name })
        });
        match &mut stmt.kind {
            StmtKind::Let(_, op) => *op = Op::Get(local),
            StmtKind::Store(_, a) => stmt.kind = StmtKind::Set(local, *a),
            _ => unreachable!("only loads and stores reach this array"),
        }
    });
    elements.len() > 0
}
