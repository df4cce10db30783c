//! Fits asynchronous copies to a target, as plain accesses if it has none. In each form, a copy
//! finishes before the wait for it, and before its thread ends.

use std::mem::take;

use crate::analysis::usage;
use crate::collections::MapEach;
use crate::ids::{Id, IdMap};
use crate::ir::math::{Math, shifted};
use crate::ir::{
    Address, Body, Builder, Kernel, Memory, Op, Operand, PIECE_BYTES, Scalar, SharedLen, Space,
    Span, StmtKind, Value, contains, walk,
};
use crate::opt::next_tiles;
use crate::transform::rewrite;

/// Waits for a thread's copies wherever it ends. PTX does not say that a late one cannot reach the
/// next block's shared memory.
pub(crate) fn await_at_exits(kernel: Kernel) -> Kernel {
    if !usage::has_copies(&kernel) {
        return kernel;
    }
    let kernel = rewrite::statements(kernel, |b, stmt| {
        if *stmt == StmtKind::Return {
            b.push(StmtKind::WaitCopies(0));
        }
        None
    });
    let mut b = Builder::new(kernel, Span::new(0));
    b.push(StmtKind::WaitCopies(0));
    b.kernel
}

/// Copies each scalar at once.
pub(crate) fn by_scalars(kernel: Kernel) -> Kernel {
    if !usage::has_copies(&kernel) {
        return kernel;
    }
    rewrite::replace(kernel, |b, stmt| {
        if let StmtKind::CopyAsync(to, from) = *stmt {
            for position in 0..PIECE_BYTES / to.ty.size() {
                let (to, from) = (shifted(b, to, position), shifted(b, from, position));
                let value = b.load(from);
                b.push(StmtKind::Store(to, value));
            }
        }
        stmt.is_copy()
    })
}

/// Loads each piece where its copy starts, and stores it as late as its list allows, so that work
/// in between hides the load's latency. In a loop that waits for its copies at once, the loads
/// start an iteration early. Every index is a `u32`, and no wide access is merged after this.
///
/// A shared array that only copies and matrices reach becomes one of words, which they reach four
/// at a time.
pub(crate) fn by_words(mut kernel: Kernel) -> Kernel {
    if !usage::has_copies(&kernel) {
        return kernel;
    }
    let packed = packable(&kernel);
    for (memory, _) in packed.iter().filter(|(_, packs)| **packs) {
        if let Space::Shared(ty, SharedLen::Fixed(len)) = &mut kernel.memories[memory].space {
            (*ty, *len) = (Scalar::U32, (*len * ty.size()).div_ceil(PIECE_BYTES) * 4);
        }
    }
    let (mut b, body) = Builder::rebuild(kernel);
    list(&mut b, &packed, body);
    next_tiles(b.kernel)
}

/// An array of `u32`s is left out, since a matrix's access could not be told from one to words.
fn packable(kernel: &Kernel) -> IdMap<Memory, bool> {
    let mut is_copied = kernel.memories.side_table(false);
    let mut suits = kernel.memories.side_table(true);
    walk(&kernel.body, &mut |stmt| match stmt.kind {
        StmtKind::CopyAsync(to, _) => is_copied[to.memory] = to.ty != Scalar::U32,
        StmtKind::Let(_, Op::MatrixLoad(ty, order, at, _))
        | StmtKind::MatrixStore(ty, order, at, ..) => {
            suits[at.memory] &= ty.alignment(order) == PIECE_BYTES;
        }
        ref other => other
            .address()
            .into_iter()
            .for_each(|at| suits[at.memory] = false),
    });
    is_copied
        .ids()
        .map(|memory| is_copied[memory] && suits[memory])
        .collect()
}

/// A count of scalars as one of words.
fn words(b: &mut Builder, count: Operand, ty: Scalar) -> Operand {
    match ty.size() {
        8 => b.shl(count, 1u32),
        size => b.shr(count, (4 / size).trailing_zeros()),
    }
}

fn as_words(b: &mut Builder, at: Address) -> Address {
    let memory = at.memory;
    let ty = Scalar::U32;
    let index = words(b, at.index, at.ty);
    Address { memory, ty, index }
}

fn list(b: &mut Builder, packed: &IdMap<Memory, bool>, body: Body) {
    let mut pending = Vec::new();
    let ends_delay = |stmt: &StmtKind| stmt.is_jump() || matches!(stmt, StmtKind::WaitCopies(_));
    for mut stmt in body {
        if contains(std::slice::from_ref(&stmt), ends_delay) {
            pending
                .drain(..)
                .for_each(|(to, piece)| store(b, packed, to, piece));
        }
        b.span = stmt.span;
        match &mut stmt.kind {
            StmtKind::CopyAsync(to, from) => {
                let piece = [(); 4].map_each(|()| b.kernel.new_value(Scalar::U32));
                let from = as_words(b, *from);
                b.push(StmtKind::LoadWide(piece.to_vec(), from));
                pending.push((*to, piece));
            }
            StmtKind::Let(_, Op::MatrixLoad(_, _, at, stride))
            | StmtKind::MatrixStore(_, _, at, stride, _)
                if packed[at.memory] =>
            {
                (*stride, *at) = (words(b, *stride, at.ty), as_words(b, *at));
            }
            other => {
                for inner in other.bodies_mut() {
                    *inner = b.body(|b| list(b, packed, take(inner)));
                }
            }
        }
        if !stmt.kind.is_copy() {
            b.kernel.body.push(stmt);
        }
    }
    pending
        .into_iter()
        .for_each(|(to, piece)| store(b, packed, to, piece));
}

fn store(b: &mut Builder, packed: &IdMap<Memory, bool>, to: Address, piece: [Value; 4]) {
    let piece = piece.map_each(Operand::from);
    if packed[to.memory] {
        let to = as_words(b, to);
        return b.push(StmtKind::StoreWide(to, piece.to_vec()));
    }
    for position in 0..PIECE_BYTES / to.ty.size() {
        let byte = position * to.ty.size();
        let mut bits = b.shr(piece[byte as usize / 4], byte % 4 * 8);
        if to.ty.size() == 8 {
            let [low, high] =
                [bits, piece[byte as usize / 4 + 1]].map_each(|word| b.cast(word, Scalar::U64));
            let high = b.shl(high, 32u32);
            bits = b.or(high, low);
        }
        let value = b.bitcast(bits, to.ty.widened());
        let at = shifted(b, to, position);
        b.push(StmtKind::Store(at, value));
    }
}
