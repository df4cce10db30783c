//! Records the [`Notes`] for the `checked` device: which arithmetic debug Rust checks for overflow,
//! and which barriers are the library's.
//!
//! Notes stand beside the IR. Taking one must not change the code that any other device gets.

use sarek_core::ir::{
    self, BinaryOp, Notes, Op, Operand, Overflow, OverflowOp, Scalar, Stmt, StmtKind, Variable,
};

use super::{IrGen, location};
use crate::syntax::Site;

/// The check that debug Rust gives an operator on integers, beyond those of a division.
pub(super) fn overflow_of(op: BinaryOp) -> Option<OverflowOp> {
    Some(match op {
        BinaryOp::Add => OverflowOp::Add,
        BinaryOp::Sub => OverflowOp::Sub,
        BinaryOp::Mul => OverflowOp::Mul,
        BinaryOp::Shl => OverflowOp::Shl,
        BinaryOp::Shr => OverflowOp::Shr,
        _ => return None,
    })
}

/// Who wrote an operator, which decides whether the `checked` device reports its overflow, and where.
#[derive(Clone, Copy)]
pub(super) enum Author {
    /// The library's or the compiler's own, which wraps.
    Sarek,
    /// The user's, written here.
    User(Site),
    /// The library's, on behalf of the user's call, as in `iter.sum()`.
    Caller,
}

impl IrGen<'_> {
    /// Notes that debug Rust checks an operation, whose `result` has just been computed, if any.
    pub(super) fn note_overflow(
        &mut self,
        author: Author,
        (op, operands): (OverflowOp, [Operand; 2]),
        result: Option<Operand>,
    ) {
        let ty = self.b.ty(operands[0]);
        let may_overflow = match (op, operands.map(Operand::constant)) {
            _ if !ty.is_int() => false,
            (_, [Some(a), Some(b)]) => op.overflows(a, b),
            (OverflowOp::Shl | OverflowOp::Shr, [_, Some(count)]) => {
                op.overflows(ir::Const::zero(ty), count)
            }
            _ => true,
        };
        let span = match author {
            _ if !may_overflow => return,
            Author::Sarek => return,
            Author::Caller => self.b.span,
            Author::User(site) => {
                // rustc does not evaluate the constants of a generic kernel, which nothing calls.
                if self.frame().is_const && operands.iter().all(|it| it.constant().is_some()) {
                    self.tcx.error(site, "this constant overflows");
                }
                self.source_map.sites.push(site);
                self.b.kernel.spans.push(location(site))
            }
        };
        let at = result.and_then(Operand::value);
        let at = at.unwrap_or_else(|| self.anchor());
        let guards = Vec::new();
        let overflow = Overflow {
            op,
            operands,
            guards,
            span,
        };
        self.notes.overflows.insert(at, overflow);
    }

    /// A value that marks this place, and that the first pass folds away.
    fn anchor(&mut self) -> ir::Value {
        let ty = Scalar::U32;
        let name = None;
        let value = self.b.kernel.values.push(Variable { ty, name });
        self.b.push(StmtKind::Let(value, Op::Cast(false.into())));
        value
    }

    /// Notes that the source runs these statements only if `test` is `wanted`, though the IR always will.
    pub(super) fn note_speculation(&mut self, body: &[Stmt], test: Operand, wanted: bool) {
        for value in body.iter().flat_map(|stmt| stmt.kind.defined()) {
            if let Some(overflow) = self.notes.overflows.get_mut(value) {
                overflow.guards.push((test, wanted));
            }
        }
    }

    /// The notes on the whole kernel.
    pub(super) fn finish_notes(&mut self) -> Notes {
        let mut notes = std::mem::take(&mut self.notes);
        let called = &self.source_map.collectives;
        let of_blocks = called
            .iter()
            .filter(|(_, name)| name.starts_with("block::") || name.starts_with("Tile::"));
        notes.collectives = of_blocks.map(|(span, _)| *span).collect();
        let tells_width = |name: &String| name == "subgroup::size" || name == "subgroup::count";
        notes.ignores_width = called.values().any(|name| name.starts_with("subgroup::"))
            && !called.values().any(tells_width);
        notes
    }
}
