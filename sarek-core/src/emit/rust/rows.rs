//! Prints threads that never wait as loops along rows of the grid, which LLVM can vectorise.
//!
//! A row crosses several blocks. It is split wherever a test of the thread's position changes its outcome
//! (index-set splitting), so that each inner loop sees those tests as invariants:
//!
//! ```text
//! if x < n { y[x] = .. }    =>    while let Some(start) = row.start() {
//!                                     row.cut(start, n);
//!                                     let inside = start < n;
//!                                     for x in row.take() { if inside { y[x] = .. } }
//!                                 }
//! ```

use std::fmt::Write;

use super::{Emitter, Expr, expr};
use crate::analysis::{Bound, Claim, Positions};
use crate::collections::{CollectVec, SortedSet};
use crate::ids::Id;
use crate::ir::{CompareOp, Const, Kernel, Op, Operand, StmtKind, Value, walk};

/// The threads in a row. Longer ones would lose the locality that a block's shape is chosen for.
pub(super) const ROW_THREADS: u32 = 2048;

/// The most tests that cut rows, each of which is printed twice.
const MOST_CUTS: usize = 32;

/// `stepping op level`, which defines `test`. Both operands are [first](Positions::first) ones.
struct Cut {
    test: Value,
    op: CompareOp,
    stepping: Operand,
    level: Operand,
}

fn cuts(kernel: &Kernel, positions: &Positions) -> Vec<Cut> {
    let cut = |test, op, stepping, level| {
        let cuts = positions.variation(stepping)?.steps && positions.variation(level)?.is_level();
        cuts.then(|| Cut {
            test,
            op,
            stepping: positions.first(stepping),
            level: positions.first(level),
        })
    };
    let mut cuts = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(test, Op::Compare(op, a, b)) = stmt.kind {
            cuts.extend(cut(test, op, a, b).or_else(|| cut(test, op.swapped(), b, a)));
        }
    });
    cuts.truncate(MOST_CUTS);
    cuts
}

impl Emitter<'_> {
    /// Opens the loops, up to the block that one thread runs.
    pub(super) fn open_rows(&mut self, positions: &Positions) {
        let [x, y, z] = self.kernel.signature.block;
        for (id, extent) in [("_tz", z), ("_ty", y)] {
            match extent {
                1 => line!(self, "let {id} = 0u32;"),
                _ => self.open(format_args!("for {id} in 0..{extent}u32 {{")),
            }
        }
        line!(self, "let _y = _by as u64 * {y} + _ty as u64;");
        line!(self, "let _z = _bz as u64 * {z} + _tz as u64;");
        line!(self, "let mut _row = _cx.row({x});");
        self.open("while let Some(_x) = _row.start() {");
        let cuts = cuts(self.kernel, positions);
        let slice = positions.slice(cuts.iter().flat_map(|cut| [cut.stepping, cut.level]));
        self.statements(&slice, |_| false);
        for stmt in &slice {
            if let StmtKind::Let(value, Op::Cast(a)) = stmt.kind
                && positions.variation(a).is_some_and(|a| a.steps)
                && self.kernel.ty(a).bits() < self.kernel.values[value].ty.bits()
            {
                self.cut(a, Const::max(self.kernel.ty(a)).into());
            }
        }
        for cut in &cuts {
            self.cut(cut.stepping, cut.level);
            let outcome = expr::compare(cut.op, Expr(cut.stepping), Expr(cut.level));
            line!(self, "let _c{} = {outcome};", cut.test.index());
        }
        self.settled = cuts.iter().map(|cut| cut.test).collect_vec();
        self.open("for _x in _row.take() {");
        line!(
            self,
            "let (_bx, _tx) = ((_x / {x}) as u32, (_x % {x}) as u32);"
        );
        self.open("'thread: {");
    }

    fn cut(&mut self, stepping: Operand, level: Operand) {
        let (ty, a, b) = (self.kernel.ty(stepping), Expr(stepping), Expr(level));
        line!(
            self,
            "_row.cut({a} as i128, {b} as i128, {ty}::MAX as i128);"
        );
    }

    /// The variable that holds `value` for a whole loop, or that the loop counts with.
    pub(super) fn row_variable(&self, value: Value) -> Option<String> {
        match self.positions?.global(value.into()) {
            Some(axis) => Some(format!("_{}", axis.name())),
            None => (self.settled.contains(&value)).then(|| format!("_c{}", value.index())),
        }
    }

    /// Prints the function that gives each claim's element and bounds for a position.
    pub(super) fn confirm_claims(&mut self, positions: &Positions) {
        let mut claims: Vec<Claim> = self.claims.values().cloned().collect_vec();
        claims.dedup();
        let operands = |claim: &Claim| {
            let limits = claim.bounds.iter().map(|bound| bound.limit);
            limits.chain([claim.element]).collect_vec()
        };
        let slice = positions.slice(claims.iter().flat_map(operands));
        let block = self.kernel.signature.block;
        self.open(format_args!(
            "|_cx| _cx.confirm({block:?}, |[_x, _y, _z]| {{"
        ));
        let inputs = slice.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Let(_, Op::Input(input)) => self.fields.get(&input).copied(),
            _ => None,
        });
        for field in inputs.collect::<SortedSet<_>>() {
            self.field(field);
        }
        self.statements(&slice, |_| false);
        let claims: Vec<_> = claims.iter().map(claim).collect_vec();
        line!(self, "[{}]", claims.join(", "));
        self.close("})");
    }
}

fn claim(claim: &Claim) -> String {
    let bound = |bound: &Bound| {
        let (axis, limit) = (bound.axis as usize, Expr(bound.limit));
        let method = if bound.inclusive { "up_to" } else { "below" };
        format!(".{method}({axis}, {limit})")
    };
    let bounds: String = claim.bounds.iter().map(bound).collect();
    format!("rt::Claim::new({}){bounds}", Expr(claim.element))
}
