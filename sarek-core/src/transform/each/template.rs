//! Turns the body into a template that can be copied for any element: its ids and its element's
//! fields become locals, and `return` becomes a `break`.

use std::mem::take;

use super::elements::{Elements, Field};
use super::share::Share;
use crate::collections::SortedMap;
use crate::ir::math::Math;
use crate::ir::{
    Axis, BinaryOp, Body, Builder, Input, Local, Op, Operand, Scalar, StmtKind, redirect,
};
use crate::transform::copy;

/// The locals through which the body gets its ids and reaches its element.
pub(super) struct Template {
    block: Local,
    thread: Local,
    fields: SortedMap<Field, Local>,
}

impl Template {
    /// Changes `body` to use the locals, and to leave a block where it returned.
    pub fn new(b: &mut Builder, body: &mut Body, elements: &Elements) -> Self {
        let fields = elements.fields.iter();
        let this = Self {
            fields: fields
                .map(|(field, used)| (*field, b.local(used.ty.widened(), None)))
                .collect(),
            block: b.local(Scalar::U32, None),
            thread: b.local(Scalar::U32, None),
        };
        let done = b.kernel.labels.push(Some("element".into()));
        let span = b.span;
        let stmts = this.rewrite(b, take(body), elements);
        b.span = span;
        *body = b.body(|b| b.push(StmtKind::Block(done, stmts)));
        redirect(body, StmtKind::Return, done);
        this
    }

    fn rewrite(&self, b: &mut Builder, body: Body, elements: &Elements) -> Body {
        b.open();
        for mut stmt in body {
            for inner in stmt.kind.bodies_mut() {
                *inner = self.rewrite(b, take(inner), elements);
            }
            b.span = stmt.span;
            let field = stmt.kind.address().and_then(|at| elements.field(at));
            match (
                &mut stmt.kind,
                field.and_then(|field| self.fields.get(&field)),
            ) {
                (&mut StmtKind::Store(at, a), Some(&local)) => {
                    let stored = b.cast(a, at.ty);
                    stmt.kind = StmtKind::Set(local, b.cast(stored, at.ty.widened()));
                }
                (StmtKind::Let(value, op), Some(&local)) => {
                    *op = if b.ty(*value) == b.kernel.locals[local].ty {
                        Op::Get(local)
                    } else {
                        Op::Cast(b.get(local))
                    };
                }
                (StmtKind::Let(_, op @ Op::Input(Input::BlockId(Axis::X))), _) => {
                    *op = Op::Get(self.block)
                }
                (StmtKind::Let(_, op @ Op::Input(Input::ThreadId(Axis::X))), _) => {
                    *op = Op::Get(self.thread)
                }
                (StmtKind::Let(_, op), _) => {
                    if let Some(holds) = elements.settles(*op) {
                        *op = Op::Binary(BinaryOp::And, holds.into(), true.into());
                    }
                }
                _ => {}
            }
            b.push(stmt.kind);
        }
        b.close()
    }

    /// Appends a copy of the body for the element at `position` among the block's.
    pub fn run(&self, b: &mut Builder, body: &Body, share: &Share, turn: u32, position: Operand) {
        let blocks = b.div(position, share.threads);
        let block = b.add(share.first_block, blocks);
        b.set(self.block, block);
        let thread = b.binary(BinaryOp::Rem, position, share.threads);
        b.set(self.thread, thread);
        let held = |field| share.held[&(field, turn)];
        for (&field, &local) in self.fields.iter() {
            let before = b.get(held(field));
            b.set(local, before);
        }
        let mut body = copy(&mut b.kernel, body);
        b.kernel.body.append(&mut body);
        for (&field, &local) in self.fields.iter() {
            let after = b.get(local);
            b.set(held(field), after);
        }
    }
}
