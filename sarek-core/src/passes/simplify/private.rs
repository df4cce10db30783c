//! Simplifies accesses to memory that no other thread writes. Never touches any other.

use std::collections::HashMap;
use std::mem::take;

use crate::analysis::constant_indexed;
use crate::ids::Id;
use crate::ir::{
    Address, Body, Builder, CompareOp, Kernel, Op, Span, StmtKind, Value, Variable, walk_mut,
};

/// Turns each atomic on private or read-only memory into plain accesses.
pub(super) fn plain_atomics(mut kernel: Kernel) -> Kernel {
    let body = take(&mut kernel.body);
    let mut b = Builder::new(kernel, Span::new(0));
    rewrite(&mut b, body);
    b.kernel
}

fn rewrite(b: &mut Builder, body: Body) {
    for mut stmt in body {
        for inner in stmt.kind.bodies_mut() {
            *inner = b.body(|b| rewrite(b, take(inner)));
        }
        b.span = stmt.span;
        let unshared =
            |at: &Address| b.kernel.is_private(at.memory) || b.kernel.is_read_only(at.memory);
        match (stmt.kind.address().copied().filter(unshared), stmt.kind) {
            (Some(at), StmtKind::AtomicStore(_, a)) => b.push(StmtKind::Store(at, a)),
            (Some(at), StmtKind::Let(value, op)) if op.writes() => update(b, value, at, op),
            (Some(at), StmtKind::Let(value, Op::AtomicLoad(_))) => {
                b.push(StmtKind::Let(value, Op::Load(at)))
            }
            (_, kind) => b.push(kind),
        }
    }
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
    let mut elements = HashMap::new();
    walk_mut(&mut kernel.body, &mut |stmt| {
        let Some(at) = stmt.kind.address().filter(|at| simple[at.memory]) else {
            return;
        };
        let index = at
            .index
            .constant()
            .expect("only constants index this array")
            .bits();
        let local = *elements.entry((at.memory, index)).or_insert_with(|| {
            let name = Some(format!("{}_{index}", kernel.memories[at.memory].name));
            kernel.locals.push(Variable { ty: at.ty, name })
        });
        match &mut stmt.kind {
            StmtKind::Let(_, op) => *op = Op::Get(local),
            StmtKind::Store(_, a) => stmt.kind = StmtKind::Set(local, *a),
            _ => unreachable!("only loads and stores reach this array"),
        }
    });
    !elements.is_empty()
}
