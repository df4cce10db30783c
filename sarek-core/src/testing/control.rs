//! Random statements and control flow, with barriers only where a whole block arrives together.
//!
//! The generator tracks uniformity itself, so that it can test the uniformity analysis.

use super::{Generator, Known};
use crate::ids::Id;
use crate::ir::{
    BinaryOp, Body, CompareOp, FenceScope, Label, LoopHints, Operand, Scalar, StmtKind, UnaryOp,
    Unroll,
};

const MAX_NESTING: usize = 6;
const MAX_LOOP_NESTING: usize = 3;

/// Somewhere that a jump can leave: a block, a loop, or the kernel.
#[derive(Clone, Copy)]
struct Scope {
    label: Option<Label>,
    /// A loop that all threads leave together.
    uniform_loop: bool,
    /// Some threads may have left it already.
    thinned: bool,
}

pub(super) struct Flow {
    pub(super) has_barriers: bool,
    scopes: Vec<Scope>,
    /// How many enclosing `if`s and loops threads may disagree on.
    divergent: usize,
    /// How many of those each subgroup agrees on.
    by_subgroup: usize,
    nesting: usize,
    loops: usize,
    statements_left: usize,
}

impl Flow {
    pub(super) fn new(has_barriers: bool) -> Self {
        Self {
            has_barriers,
            scopes: Vec::new(),
            divergent: 0,
            by_subgroup: 0,
            nesting: 0,
            loops: 0,
            statements_left: 40,
        }
    }

    pub(super) fn is_uniform(&self) -> bool {
        self.divergent == 0 && self.has_whole_subgroups()
    }

    fn has_whole_subgroups(&self) -> bool {
        self.divergent == self.by_subgroup && !self.scopes.iter().any(|scope| scope.thinned)
    }

    fn enter(&mut self, label: Option<Label>, uniform_loop: bool) {
        self.scopes.push(Scope {
            label,
            uniform_loop,
            thinned: false,
        });
    }
}

impl Generator {
    pub(super) fn kernel_body(&mut self) {
        self.flow.enter(None, false);
        while self.flow.statements_left > 0 {
            self.statement();
        }
        for local in self.locals.clone() {
            let value = self.b.get(local.item);
            self.observe(value);
        }
        self.store_digest();
    }

    /// The statements that `f` appends, in a scope of their own.
    fn nested(&mut self, uniform: bool, f: impl FnOnce(&mut Self)) -> Body {
        let (values, span) = (self.values.len(), self.b.span);
        self.flow.divergent += usize::from(!uniform);
        self.flow.nesting += 1;
        self.b.open();
        f(self);
        self.flow.nesting -= 1;
        self.flow.divergent -= usize::from(!uniform);
        self.values.truncate(values);
        self.b.span = span;
        self.b.close()
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..self.rng.below(most + 1) {
            if self.flow.statements_left > 0 {
                self.statement();
            }
        }
    }

    fn statement(&mut self) {
        self.flow.statements_left -= 1;
        self.next_line();
        let nests = self.flow.nesting < MAX_NESTING;
        let waits = self.flow.has_barriers && self.flow.is_uniform();
        if self.options.subgroups.is_some() && self.flow.has_whole_subgroups() && self.rng.one_in(3)
        {
            return self.subgroup_statement(nests);
        }
        match self.rng.below(24) {
            0..=3 if nests => self.conditional(),
            4 | 5 if nests => self.block(),
            6..=8 if nests && self.flow.loops < MAX_LOOP_NESTING => self.counted_loop(),
            9 if waits => self.b.push(StmtKind::Barrier),
            10 | 11 if waits => self.exchange(),
            12 if waits => self.shared_tally(),
            13 | 14 => self.write(),
            15 => self.tally(),
            16 => self.own_atomic(),
            17 => self.assertion(),
            18 if self.options.prints && self.flow.loops < 2 && self.rng.one_in(3) => {
                let args = self.message_args();
                let message = self.message("printed", &args);
                self.b.push(StmtKind::Print(message, args));
            }
            19..=21 => self.assignment(),
            _ => {
                let ty = self.rng.pick(&Scalar::ALL);
                let value = self.expression(ty, false, 3);
                self.observe(value);
            }
        }
    }

    fn subgroup_statement(&mut self, nests: bool) {
        match self.rng.below(8) {
            0 if nests => {
                let test = self.agreed_test();
                let [then, otherwise] =
                    [3, 1].map(|most| self.by_subgroup(|this| this.statements(most)));
                self.b.push(StmtKind::If(test, then, otherwise));
            }
            1 if nests && self.flow.loops < MAX_LOOP_NESTING => {
                let count = self.agreed_below(4);
                self.flow.by_subgroup += 1;
                self.repeat(count, false, true);
                self.flow.by_subgroup -= 1;
            }
            2 => self.b.push(StmtKind::Fence(self.rng.pick(FenceScope::ALL))),
            _ => self.subgroup_operation(),
        }
    }

    /// Like [`Generator::nested`], under a condition that each subgroup agrees on.
    fn by_subgroup(&mut self, f: impl FnOnce(&mut Self)) -> Body {
        self.flow.by_subgroup += 1;
        let body = self.nested(false, f);
        self.flow.by_subgroup -= 1;
        body
    }

    fn assignment(&mut self) {
        let together = self.flow.is_uniform();
        if let Some(local) = self.rng.pick_if(&self.locals, |x| together || !x.uniform) {
            let value = self.value(local.ty, local.uniform);
            self.b.set(local.item, value);
        }
    }

    fn assertion(&mut self) {
        let test = self.value(Scalar::Bool, false);
        let test = if self.risky && self.rng.one_in(2) {
            test
        } else {
            let opposite = self.b.unary(UnaryOp::Not, test);
            self.b.binary(BinaryOp::Or, test, opposite)
        };
        if self.rng.one_in(2) {
            let args = self.message_args();
            return self.check(test, "assertion failed", &args);
        }
        let panics = self.nested(false, |this| {
            let args = this.message_args();
            this.check(false.into(), "panicked", &args);
        });
        self.b.push(StmtKind::If(test, Body::new(), panics));
    }

    fn conditional(&mut self) {
        let uniform = self.rng.one_in(2);
        let test = self.expression(Scalar::Bool, uniform, 1);
        let [then, otherwise] = [3, 1].map(|most| {
            self.nested(uniform, |this| {
                this.statements(most);
                if this.rng.below(8) < most {
                    this.jump();
                }
            })
        });
        self.b.push(StmtKind::If(test, then, otherwise));
    }

    /// An `if` that gives a value, as `&&` and `||` do.
    pub(super) fn if_value(&mut self, ty: Scalar, uniform: bool, depth: usize) -> Operand {
        let (test, result) = (
            self.expression(Scalar::Bool, uniform, depth),
            self.b.local(ty, None),
        );
        let [then, otherwise] = [depth, 0].map(|depth| {
            self.nested(uniform, |this| {
                let value = this.expression(ty, uniform, depth);
                this.b.set(result, value);
            })
        });
        self.b.push(StmtKind::If(test, then, otherwise));
        self.b.get(result)
    }

    /// Leaves a random scope, if there is one that these threads may leave.
    fn jump(&mut self) {
        let (together, scopes) = (self.flow.is_uniform(), &self.flow.scopes);
        let barred = scopes
            .iter()
            .rposition(|scope| scope.uniform_loop && !together);
        // A return ends most of what a kernel could test, so it comes late.
        let early = self.flow.statements_left > 10;
        let first = barred.map_or(usize::from(early), |at| at + 1);
        if first >= scopes.len() {
            return;
        }
        let target = first + self.rng.below(scopes.len() - first);
        self.flow.scopes[target].thinned |= !together;
        match self.flow.scopes[target].label {
            Some(label) => self.b.push(StmtKind::Break(label)),
            None => {
                self.store_digest();
                self.b.push(StmtKind::Return);
            }
        }
    }

    fn block(&mut self) {
        let label = self.b.kernel.labels.push(None);
        self.flow.enter(Some(label), false);
        let body = self.nested(true, |this| {
            this.statements(5);
            if this.rng.one_in(3) {
                this.b.push(StmtKind::Break(label));
            }
        });
        self.flow.scopes.pop();
        self.b.push(StmtKind::Block(label, body));
    }

    fn counted_loop(&mut self) {
        let uniform = self.flow.is_uniform() && !self.rng.one_in(3);
        let count = self.value_below(4, uniform);
        let count = self
            .b
            .binary(BinaryOp::Add, count, self.rng.below(2) as u32);
        self.repeat(count, uniform, uniform);
    }

    /// A loop whose iterations the block agrees on if `uniform` says so. If `kept_together` does,
    /// no thread leaves it on its own.
    fn repeat(&mut self, count: Operand, uniform: bool, kept_together: bool) {
        let counter = self.b.local(Scalar::U32, Some("trip"));
        self.b.set(counter, 0u32);
        let label = self.b.kernel.labels.push(Some("counted".into()));
        self.flow.enter(Some(label), kept_together);
        self.flow.loops += 1;
        let body = self.nested(uniform, |this| {
            let (item, ty) = (this.b.get(counter), Scalar::U32);
            this.values.push(Known { item, ty, uniform });
            let op = this.rng.pick(&[CompareOp::Ge, CompareOp::Eq]);
            let done = this.b.compare(op, item, count);
            this.b.break_if(done, label);
            let next = this.b.binary(BinaryOp::Add, item, 1u32);
            this.b.set(counter, next);
            this.statements(2);
            this.block();
        });
        self.flow.loops -= 1;
        self.flow.scopes.pop();
        let hints = LoopHints {
            finite: self.rng.one_in(2),
            unroll: match label.index() % 5 {
                0 => Unroll::By(1),
                1 => Unroll::By(2),
                _ => Unroll::Auto,
            },
        };
        self.b.push(StmtKind::Loop(label, hints, body));
    }
}
