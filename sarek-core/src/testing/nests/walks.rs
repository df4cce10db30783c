//! Loops whose variables are no induction variables, so that their checks need invariants:
//! searches, strides that halve or double, conditional counts, heaps, probes and merges.
//!
//! Each is a textbook loop with some of its constants and comparisons chosen at random. So a loop
//! that keeps an invariant has near neighbours that break it.

use super::Nest;
use crate::ids::Id;
use crate::ir::{
    BinaryOp, Builder, CompareOp, Const, Input, Label, Local, LoopHints, Operand, ParamId, Scalar,
    StmtKind, UnaryOp,
};

/// A loop that is being built.
#[derive(Clone, Copy)]
struct Walk {
    ty: Scalar,
    label: Label,
    locals: [Local; 2],
    /// What the locals hold when an iteration starts.
    at: [Operand; 2],
    /// Two values from before the loop.
    bounds: [Operand; 2],
}

impl Nest {
    pub(super) fn walk(&mut self) {
        let ty = self.ty();
        let bounds = [self.expression(ty, 1), self.expression(ty, 0)];
        let locals = [ty; 2].map(|ty| self.b.local(ty, None));
        let kind = self.rng.below(8);
        let starts = match (kind, self.rng.below(6)) {
            (_, 0) => [self.expression(ty, 1), self.expression(ty, 1)],
            (0 | 7, _) => [self.small(ty, 0), self.nudged(bounds[0], 0)],
            (1 | 2, _) => [self.nudged(bounds[0], 0), self.small(ty, 1)],
            _ => [self.small(ty, 0), self.small(ty, 0)],
        };
        let fuel = self.b.local(Scalar::U32, None);
        self.b.set(fuel, 0u32);
        self.b.set(locals[0], starts[0]);
        self.b.set(locals[1], starts[1]);

        let label = self.b.kernel.labels.push(None);
        self.loops.push(label);
        let body = self.nested(|this| {
            let at = locals.map(|local| this.b.get(local));
            let walk = Walk {
                ty,
                label,
                locals,
                at,
                bounds,
            };
            // A loop that would never end tests nothing.
            if kind >= 4 || this.rng.one_in(3) {
                let used = this.b.get(fuel);
                let limit = match this.rng.below(2) {
                    0 => this.b.cast(bounds[1], Scalar::U32),
                    _ => this.small(Scalar::U32, 4),
                };
                this.go_on_if(CompareOp::Lt, used, limit, label);
                let more = this.b.binary(BinaryOp::Add, used, 1u32);
                this.b.set(fuel, more);
            }
            match kind {
                0 => this.search(walk),
                1 => this.stride(walk),
                2 => this.descend(walk),
                3 => this.merge(walk),
                4 => this.count(walk),
                5 => this.heap(walk),
                6 => this.probe(walk),
                _ => this.search_by_count(walk),
            }
            if this.rng.one_in(3) {
                this.values.extend(at);
                this.statement();
            }
        });
        self.loops.pop();
        self.b
            .push(StmtKind::Loop(label, LoopHints::default(), body));
        let last = self.b.get(self.rng.pick(&locals));
        self.values.push(last);
        if self.rng.one_in(2) {
            self.element(last);
        }
    }

    /// Usually `usual`, and else one of its neighbours.
    fn small(&mut self, ty: Scalar, usual: i128) -> Operand {
        Const::number(ty, usual + self.rng.pick(&[0, 0, 0, 0, 0, 0, 1, -1])).into()
    }

    fn nudged(&mut self, value: Operand, usual: i128) -> Operand {
        let by = self.small(self.b.ty(value), usual);
        self.b.binary(BinaryOp::Add, value, by)
    }

    /// Usually this comparison, and else another.
    fn compared(&mut self, usual: CompareOp, a: Operand, b: Operand) -> Operand {
        let op = match self.rng.below(8) {
            0 => CompareOp::Le,
            1 => self.rng.pick(CompareOp::ALL),
            _ => usual,
        };
        self.b.compare(op, a, b)
    }

    fn go_on_if(&mut self, op: CompareOp, a: Operand, b: Operand, label: Label) {
        let test = self.compared(op, a, b);
        let done = self.b.unary(UnaryOp::Not, test);
        self.b.break_if(done, label);
    }

    /// Reads the input at or beside an index, and gives a `bool` that depends on what is there.
    pub(super) fn element(&mut self, index: Operand) -> Operand {
        let index = self.nudged(index, 0);
        let index = self.b.cast(index, Scalar::U64);
        let at = self.checked(0, Scalar::U32, index, Input::Len(ParamId::new(0)));
        let loaded = self.b.load(at);
        self.observe(loaded);
        let limit = self.rng.pick(&[0u32, 3, 6, 9]);
        self.b.compare(CompareOp::Lt, loaded, limit)
    }

    /// Sets one local if `test` holds, and else another.
    fn choose(&mut self, test: Operand, then: (Local, Operand), otherwise: (Local, Operand)) {
        self.b.branch(
            test,
            |b| b.set(then.0, then.1),
            |b| b.set(otherwise.0, otherwise.1),
        );
    }

    fn search(
        &mut self,
        Walk {
            at: [low, high],
            locals,
            label,
            ..
        }: Walk,
    ) {
        self.go_on_if(CompareOp::Lt, low, high, label);
        let from_low = self.rng.one_in(2);
        let op = if from_low {
            BinaryOp::Sub
        } else {
            BinaryOp::Add
        };
        let whole = self.b.binary(op, high, low);
        let whole = self.nudged(whole, 0);
        let mut middle = match self.rng.below(2) {
            0 => self.b.binary(BinaryOp::Shr, whole, 1u32),
            _ => {
                let parts = Const::number(self.b.ty(low), self.rng.pick(&[2, 2, 3]));
                self.b.binary(BinaryOp::Div, whole, parts)
            }
        };
        if from_low {
            middle = self.b.binary(BinaryOp::Add, low, middle);
        }
        let is_less = self.element(middle);
        let (above, below) = (self.nudged(middle, 1), self.nudged(middle, 0));
        self.choose(is_less, (locals[0], above), (locals[1], below));
    }

    fn search_by_count(
        &mut self,
        Walk {
            ty,
            at: [first, count],
            locals,
            label,
            ..
        }: Walk,
    ) {
        let least = self.small(ty, 0);
        self.go_on_if(CompareOp::Lt, least, count, label);
        let half = self.b.binary(BinaryOp::Shr, count, 1u32);
        let middle = self.b.binary(BinaryOp::Add, first, half);
        let is_less = self.element(middle);
        let (above, passed) = (self.nudged(middle, 1), self.nudged(half, 1));
        let rest = self.b.binary(BinaryOp::Sub, count, passed);
        let go_up = |b: &mut Builder| {
            b.set(locals[0], above);
            b.set(locals[1], rest);
        };
        self.b.branch(is_less, go_up, |b| b.set(locals[1], half));
    }

    /// One variable halves while the other doubles, and either ends the loop.
    fn stride(
        &mut self,
        Walk {
            ty,
            at,
            locals,
            label,
            bounds,
        }: Walk,
    ) {
        match self.rng.below(2) {
            0 => self.go_on_if(CompareOp::Lt, Const::zero(ty).into(), at[0], label),
            _ => self.go_on_if(CompareOp::Lt, at[1], bounds[0], label),
        }
        let (lane, stride) = (self.value(ty), self.rng.pick(&at));
        let ops = [BinaryOp::Add, BinaryOp::Xor, BinaryOp::Or, BinaryOp::And];
        let index = self.b.binary(self.rng.pick(&ops), lane, stride);
        self.element(index);
        let less = self.nudged(at[0], -1);
        let halved = match self.rng.below(3) {
            0 => self.b.binary(BinaryOp::And, at[0], less),
            1 => self.b.binary(BinaryOp::Shr, less, 1u32),
            _ => self.b.binary(BinaryOp::Shr, at[0], 1u32),
        };
        let doubled = self.b.binary(BinaryOp::Shl, at[1], 1u32);
        self.b.set(locals[0], halved);
        self.b.set(locals[1], doubled);
    }

    /// `while j > 0 && test(a[j - 1]) { j -= 1 }`, in which the `&&` must branch.
    fn descend(
        &mut self,
        Walk {
            ty,
            at,
            locals,
            label,
            ..
        }: Walk,
    ) {
        let flag = self.b.local(Scalar::Bool, None);
        let floor = self.small(ty, 0);
        let has_room = self.compared(CompareOp::Lt, floor, at[0]);
        let previous = self.nudged(at[0], -1);
        let then = self.nested(|this| {
            let goes_on = this.element(previous);
            this.b.set(flag, goes_on);
        });
        let otherwise = self.nested(|this| this.b.set(flag, this.rng.one_in(8)));
        self.b.push(StmtKind::If(has_room, then, otherwise));
        let goes_on = self.b.get(flag);
        let done = self.b.unary(UnaryOp::Not, goes_on);
        self.b.break_if(done, label);
        self.element(at[0]);
        self.b.set(locals[0], previous);
    }

    fn merge(
        &mut self,
        Walk {
            at,
            locals,
            label,
            bounds,
            ..
        }: Walk,
    ) {
        self.go_on_if(CompareOp::Lt, at[0], bounds[0], label);
        self.go_on_if(CompareOp::Lt, at[1], bounds[1], label);
        let both = self.b.binary(BinaryOp::Add, at[0], at[1]);
        let takes_first = self.element(both);
        let next = at.map(|at| self.nudged(at, 1));
        self.choose(takes_first, (locals[0], next[0]), (locals[1], next[1]));
    }

    fn count(&mut self, Walk { ty, at, locals, .. }: Walk) {
        let keeps = self.element(at[0]);
        let by = self.rng.pick(&[1, 1, 2, -1]);
        if self.rng.one_in(2) {
            let more = self.nudged(at[0], by);
            self.b.when(keeps, |b| b.set(locals[0], more));
        } else {
            let one = self.b.cast(keeps, ty);
            let more = self.b.binary(BinaryOp::Add, at[0], one);
            self.b.set(locals[0], more);
        }
    }

    fn heap(
        &mut self,
        Walk {
            at,
            locals,
            label,
            bounds,
            ..
        }: Walk,
    ) {
        let twice = self.b.binary(BinaryOp::Add, at[0], at[0]);
        let left = self.nudged(twice, 1);
        self.go_on_if(CompareOp::Lt, left, bounds[0], label);
        let (tested, right) = (self.nudged(left, 1), self.nudged(left, 1));
        let (exists, is_better) = (
            self.compared(CompareOp::Lt, tested, bounds[0]),
            self.element(at[0]),
        );
        let goes_right = self.b.binary(BinaryOp::And, exists, is_better);
        self.choose(goes_right, (locals[0], right), (locals[0], left));
    }

    fn probe(
        &mut self,
        Walk {
            ty,
            at,
            locals,
            label,
            bounds,
        }: Walk,
    ) {
        let is_found = self.element(at[0]);
        self.b.break_if(is_found, label);
        let next = self.nudged(at[0], 1);
        let size = self
            .b
            .binary(BinaryOp::Max, bounds[0], Const::number(ty, 1));
        let mask = self.nudged(bounds[0], -1);
        let wrapped = match self.rng.below(4) {
            0 => self.b.binary(BinaryOp::Rem, next, size),
            1 => self.b.binary(BinaryOp::And, mask, next),
            2 => self.b.binary(BinaryOp::And, next, mask),
            _ => {
                let is_past = self.compared(CompareOp::Eq, next, bounds[0]);
                self.b.select(is_past, Const::zero(ty), next)
            }
        };
        self.b.set(locals[0], wrapped);
    }
}
