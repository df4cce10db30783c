//! Loops in which a clamp or an exit keeps an index in bounds, and a check implies the same.
//!
//! The index loses its own check to the clamp, and its load may then start ahead of the previous
//! iteration's checks. So no pass may drop the clamp on the strength of such a check. The check
//! stands in a short inner loop, so that it shows only once that is unrolled.

use super::Nest;
use crate::ids::Id;
use crate::ir::math::Math;
use crate::ir::{Input, Label, LoopHints, MessageId, Operand, ParamId, Scalar, StmtKind, Unroll};

impl Nest {
    pub(super) fn clamped_walk(&mut self) {
        let last = Operand::from(1 + self.rng.below(6) as u64);
        let iterations = match self.rng.below(2) {
            0 => self.values[0],
            _ => self.rng.pick(&[8u64, 40, 200]).into(),
        };
        let waits = self.nesting == 0 && self.rng.one_in(3);
        let index = self.b.local(Scalar::U64, None);
        self.b.set(index, 0u64);
        let unroll = self.rng.pick(&[Unroll::Auto, Unroll::Auto, Unroll::By(4)]);
        self.counted(iterations, unroll, |this, label, _| {
            let at = this.b.get(index);
            let place = this.checked(0, Scalar::U32, at, Input::Len(ParamId::new(0)));
            let loaded = this.b.load(place);
            this.observe(loaded);
            let stride = match this.rng.below(3) {
                0 => this.b.cast(loaded, Scalar::U64),
                _ => 0u64.into(),
            };
            let next = this.b.add(at, stride);
            let next = this.b.add(next, 1u64);
            let is_past = this.b.gt(next, last);
            let kind = this.rng.below(5);
            if kind == 0 {
                this.late_check(next, last);
                let clamped = this.b.at_most(next, last);
                this.b.set(index, clamped);
            } else {
                if kind < 4 {
                    this.b.set(index, next);
                }
                let then = this.nested(|this| {
                    this.late_check(1u64.into(), 0u64.into());
                    match kind {
                        1 => this.b.push(StmtKind::Break(label)),
                        2 => this.b.push(StmtKind::Return),
                        3 => this.b.set(index, 0u64),
                        _ => {}
                    }
                });
                let otherwise = this.nested(|this| {
                    if kind == 4 {
                        this.b.set(index, next);
                    }
                });
                this.b.push(StmtKind::If(is_past, then, otherwise));
            }
            if waits {
                this.b.push(StmtKind::Barrier);
            }
        });
    }

    /// Checks that `value <= most`, in the last of a loop's two iterations.
    fn late_check(&mut self, value: Operand, most: Operand) {
        self.counted(2u64.into(), Unroll::Full, |this, _, at| {
            let slack = this.b.xor(at, 1u64);
            let limit = this.b.add(most, slack);
            let test = this.b.le(value, limit);
            let check = StmtKind::Check(test, MessageId::new(0), vec![most, most]);
            this.b.push(check);
        });
    }

    /// Appends `for k in 0..end`. `body` gets the loop's label, and `k`.
    fn counted(
        &mut self,
        end: Operand,
        unroll: Unroll,
        body: impl FnOnce(&mut Self, Label, Operand),
    ) {
        let counter = self.b.local(Scalar::U64, None);
        self.b.set(counter, 0u64);
        let label = self.b.kernel.labels.push(None);
        let body = self.nested(|this| {
            let at = this.b.get(counter);
            let done = this.b.ge(at, end);
            this.b.break_if(done, label);
            let next = this.b.add(at, 1u64);
            this.b.set(counter, next);
            body(this, label, at);
        });
        let hints = LoopHints {
            finite: true,
            unroll,
        };
        self.b.push(StmtKind::Loop(label, hints, body));
    }
}
