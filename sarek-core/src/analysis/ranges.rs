//! Flow-sensitive interval analysis, by abstract interpretation with widening.
//!
//! Each integer gets the interval that the conditions on the way to it allow. A 64-bit local gets
//! one interval for the whole kernel. That starts as zero, and if it grows after a read it widens
//! to all of `u32`, and then to its whole type. The domain is not relational: `i < n` bounds `i`
//! only by `n`'s interval.

use super::{Interval, Knowledge};
use crate::ids::IdMap;
use crate::ir::{Kernel, Local, Op, Scalar, Stmt, StmtKind, Value, ends_in_jump};

/// After this many rounds in which a local's range grows, no local has one.
const MAX_ROUNDS: usize = 5;

pub(crate) struct Ranges {
    /// Each integer's range.
    pub results: IdMap<Value, Interval>,
    /// The ranges, at that point, of the two operands of a binary operation or a comparison of
    /// integers. Both are that of a cast's one operand.
    pub operands: IdMap<Value, [Interval; 2]>,
    pub locals: IdMap<Local, Interval>,
}

impl Ranges {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let any = Interval::new(i128::MIN, i128::MAX);
        let mut ranges = Self {
            results: kernel.values.side_table(any),
            operands: kernel.values.side_table([any; 2]),
            locals: kernel.locals.map(|local| {
                if is_followed(local.ty) {
                    Interval::new(0, 0)
                } else {
                    any
                }
            }),
        };
        // The first guess is that a local holds only zero, and each round widens what that misses.
        for round in 1.. {
            if round > MAX_ROUNDS {
                ranges.locals = kernel.locals.side_table(any);
            }
            let mut walker = Walker {
                kernel,
                known: Knowledge::new(kernel),
                ranges: &mut ranges,
                read: kernel.locals.side_table(false),
                stale: false,
            };
            walker.list(&kernel.body);
            if !walker.stale {
                break;
            }
        }
        ranges
    }
}

fn is_followed(ty: Scalar) -> bool {
    matches!(ty, Scalar::U64 | Scalar::I64)
}

struct Walker<'a> {
    kernel: &'a Kernel,
    known: Knowledge,
    ranges: &'a mut Ranges,
    /// The locals whose ranges this round has relied on.
    read: IdMap<Local, bool>,
    /// Whether one of those has grown since.
    stale: bool,
}

impl Walker<'_> {
    fn list(&mut self, body: &[Stmt]) {
        for stmt in body {
            match &stmt.kind {
                StmtKind::Let(value, op) => self.define(*value, *op),
                StmtKind::Set(local, value) if is_followed(self.kernel.ty(*value)) => {
                    self.assign(*local, self.known.range(*value));
                }
                StmtKind::Check(test, ..) => self.known.learn(*test, true),
                StmtKind::If(test, then, otherwise) => {
                    for (arm, holds) in [(then, true), (otherwise, false)] {
                        let mark = self.known.mark();
                        self.known.learn(*test, holds);
                        self.list(arm);
                        self.known.undo(mark);
                    }
                    if ends_in_jump(then) {
                        self.known.learn(*test, false);
                    }
                }
                StmtKind::Block(_, inner) | StmtKind::Loop(_, _, inner) => {
                    let mark = self.known.mark();
                    self.list(inner);
                    self.known.undo(mark);
                }
                _ => {}
            }
        }
    }

    fn define(&mut self, value: Value, op: Op) {
        if self.kernel.values[value].ty.is_float() && !matches!(op, Op::Cast(_)) {
            return;
        }
        self.known.define(self.kernel, value, op);
        match op {
            Op::Get(local) if is_followed(self.kernel.locals[local].ty) => {
                self.read[local] = true;
                self.known.confine(value.into(), self.ranges.locals[local]);
            }
            Op::Binary(_, a, b) | Op::Compare(_, a, b) if self.kernel.ty(a).is_int() => {
                self.ranges.operands[value] = [self.known.range(a), self.known.range(b)];
            }
            Op::Cast(a) if self.kernel.ty(a).is_int() => {
                self.ranges.operands[value] = [self.known.range(a); 2];
            }
            _ => {}
        }
        if self.kernel.values[value].ty.is_int() {
            self.ranges.results[value] = self.known.range(value.into());
        }
    }

    fn assign(&mut self, local: Local, value: Interval) {
        let before = self.ranges.locals[local];
        if value.is_within(before) {
            return;
        }
        let mut range = before.hull(value);
        let word = Interval::all(Scalar::U32);
        if self.read[local] {
            self.stale = true;
            range = if range.is_within(word) {
                word
            } else {
                Interval::all(self.kernel.locals[local].ty)
            };
        }
        self.ranges.locals[local] = range;
    }
}
