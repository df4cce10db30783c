//! Builds structured control flow, and carries values across the points where paths meet.
//!
//! Branches are lowered as "try this, or jump to `failed`" ([`IrGen::attempt`]), and then given the
//! simplest form that fits:
//!
//! | Jumps to `failed` | Result |
//! |---|---|
//! | none, or one that is always taken | only one side is emitted |
//! | one, at the top level | an `if` |
//! | several, as from a `let` chain | a labelled block that each leaves |
//!
//! Where several paths give a value, each stores it in the locals of a [`Join`], in place of a phi.

use sarek_core::ir::{BinaryOp, Body, Label, LoopHints, Op, Operand, Stmt, StmtKind, UnaryOp};

use super::value::{Place, Value};
use super::{Flow, IrGen};
use crate::typeck::Ty;

/// How many times a loop is lowered before the references that change in it are given up on.
pub(super) const MAX_ATTEMPTS: usize = 32;

sarek_core::ids! {
    pub struct JoinId;
}

/// The end of a block or a loop, where paths meet.
pub(super) struct Join {
    pub label: Label,
    ty: Ty,
    storage: Option<Place>,
    /// Where a `None` goes instead of here; see [`IrGen::expr_or`].
    pub none: Option<Label>,
}

impl IrGen<'_> {
    /// The statements that `lower` emits, and what it gives.
    pub(super) fn body<T>(&mut self, emit: impl FnOnce(&mut Self) -> Flow<T>) -> (Body, Flow<T>) {
        let span = self.b.span;
        self.b.open();
        let outcome = emit(self);
        let outcome = self.reported(outcome);
        self.b.span = span;
        (self.b.close(), outcome)
    }

    fn splice(&mut self, body: Body) {
        if !self.b.is_terminated() {
            self.b.kernel.body.extend(body);
        }
    }

    fn join(&mut self, ty: Ty, none: Option<Label>) -> JoinId {
        let label = self.b.kernel.labels.push(None);
        self.joins.push(Join {
            label,
            ty,
            storage: None,
            none,
        })
    }

    fn is_left(&self, label: Label) -> bool {
        self.jumps.contains_key(&label)
    }

    fn jump<T>(&mut self, label: Label) -> Flow<T> {
        *self.jumps.entry(label).or_default() += 1;
        self.end(StmtKind::Break(label))
    }

    pub(super) fn leave_unless(&mut self, stay: Operand, label: Label) -> Flow<()> {
        match stay.constant() {
            Some(known) if known.is_true() => {}
            Some(_) => return self.jump(label),
            None => {
                let (leave, _) = self.body(|cx| cx.jump::<()>(label));
                self.b.push(StmtKind::If(stay, Vec::new(), leave));
            }
        }
        Ok(())
    }

    fn store(&mut self, join: JoinId, value: &Value) -> Flow<()> {
        let storage = match self.joins[join].storage.clone() {
            Some(storage) => storage,
            None => self.allocate(&self.joins[join].ty.clone(), None)?,
        };
        self.joins[join].storage = Some(storage.clone());
        self.write(&storage, value)
    }

    /// Goes to a join with a value.
    pub(super) fn deliver<T>(&mut self, join: JoinId, value: &Value) -> Flow<T> {
        self.store(join, value)?;
        self.jump(self.joins[join].label)
    }

    fn delivered(&mut self, join: JoinId) -> Flow<Value> {
        match self.joins[join].storage.take() {
            Some(storage) => self.read(&storage.frozen()),
            None => Ok(Value::unit()),
        }
    }

    /// A block that `inside` may leave early with a value.
    pub(super) fn labelled(
        &mut self,
        ty: Ty,
        none: Option<Label>,
        inside: impl FnOnce(&mut Self, JoinId) -> Flow<Value>,
    ) -> Flow<Value> {
        let join = self.join(ty, none);
        let start = self.b.kernel.body.len();
        let label = self.joins[join].label;
        let value = inside(self, join);
        let value = self.reported(value);
        if !self.is_left(label) {
            return value;
        }
        // The block is closed whether or not control gets to its end.
        let _ = value.and_then(|value| self.store(join, &value));
        let body = self.b.kernel.body.split_off(start);
        self.b.push(StmtKind::Block(label, body));
        self.delivered(join)
    }

    /// A loop, whose every iteration is what `iteration` emits.
    pub(super) fn emit_loop(
        &mut self,
        ty: Ty,
        hints: LoopHints,
        none: Option<Label>,
        mut iteration: impl FnMut(&mut Self, JoinId) -> Flow<()>,
    ) -> Flow<Value> {
        for _ in 0..MAX_ATTEMPTS {
            let mark = self.slots.mark();
            let join = self.join(ty.clone(), none);
            self.loops += 1;
            let (body, _) = self.body(|cx| iteration(cx, join));
            self.loops -= 1;
            if !self.slots.outgrew(mark) {
                let label = self.joins[join].label;
                if !self.is_left(label) {
                    return self.end(StmtKind::Loop(label, hints, body));
                }
                self.b.push(StmtKind::Loop(label, hints, body));
                return self.delivered(join);
            }
        }
        self.error("a reference from outside this loop is pointed at a variable inside it; declare the reference inside the loop")
    }

    /// Emits `first`, which may jump to the label that it is given, and `second` at that label.
    pub(super) fn attempt(
        &mut self,
        ty: Ty,
        first: impl FnOnce(&mut Self, Label) -> Flow<Value>,
        second: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let failed = self.b.kernel.labels.push(None);
        let (mut body, value) = self.body(|cx| first(cx, failed));
        let leaves = |body: &[Stmt]| match body {
            [only] => matches!(only.kind, StmtKind::Break(label) if label == failed),
            _ => false,
        };
        match self.jumps.get(&failed) {
            None => {
                self.splice(body);
                return value;
            }
            Some(1) if leaves(&body[body.len().saturating_sub(1)..]) => {
                body.pop();
                self.splice(body);
                return second(self);
            }
            Some(1) => {
                let test = body
                    .iter()
                    .enumerate()
                    .find_map(|(at, stmt)| match &stmt.kind {
                        StmtKind::If(test, then, otherwise)
                            if then.is_empty() && leaves(otherwise) =>
                        {
                            Some((at, *test, stmt.span))
                        }
                        _ => None,
                    });
                if let Some((at, test, span)) = test {
                    let then = body.split_off(at + 1);
                    body.pop();
                    self.splice(body);
                    let otherwise = self.body(second);
                    self.b.span = span;
                    return self.branch(ty, test, (then, value), otherwise);
                }
            }
            Some(_) => {}
        }
        self.labelled(ty, None, |cx, done| {
            let (body, _) = cx.body(|cx| {
                cx.splice(body);
                cx.deliver::<()>(done, &value?)
            });
            cx.b.push(StmtKind::Block(failed, body));
            second(cx)
        })
    }

    /// What `then` or `otherwise` gives.
    pub(super) fn choose(
        &mut self,
        ty: Ty,
        test: Operand,
        then: impl FnOnce(&mut Self) -> Flow<Value>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let first = |cx: &mut Self, failed| cx.leave_unless(test, failed).and_then(|()| then(cx));
        self.attempt(ty, first, otherwise)
    }

    /// Runs `then` if `test` holds.
    pub(super) fn when(
        &mut self,
        test: Operand,
        then: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<()> {
        self.choose(Ty::UNIT, test, then, |_| Ok(Value::unit()))
            .map(drop)
    }

    /// Runs `otherwise` unless `test` holds.
    pub(super) fn unless(
        &mut self,
        test: Operand,
        otherwise: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<()> {
        self.choose(Ty::UNIT, test, |_| Ok(Value::unit()), otherwise)
            .map(drop)
    }

    /// Emits `case` and jumps to `done` with its value. Control goes on if `case` jumps to its label.
    pub(super) fn case(
        &mut self,
        done: JoinId,
        case: impl FnOnce(&mut Self, Label) -> Flow<Value>,
    ) -> Flow<()> {
        let first =
            |cx: &mut Self, failed| case(cx, failed).and_then(|value| cx.deliver(done, &value));
        self.attempt(Ty::UNIT, first, |_| Ok(Value::unit()))
            .map(drop)
    }

    fn branch(
        &mut self,
        ty: Ty,
        test: Operand,
        then: (Body, Flow<Value>),
        otherwise: (Body, Flow<Value>),
    ) -> Flow<Value> {
        // If only one side goes on, its value needs no storage.
        let (expected, exit, rest, value) = match (then, otherwise) {
            ((rest, value), (exit, Err(_))) => (true, exit, rest, value),
            ((exit, Err(_)), (rest, value)) => (false, exit, rest, value),
            ((then, Ok(a)), (otherwise, Ok(b))) => {
                let join = self.join(ty, None);
                let [then, otherwise] = [(then, a), (otherwise, b)].map(|(body, value)| {
                    let finish = |cx: &mut Self| {
                        cx.splice(body);
                        cx.store(join, &value)
                    };
                    self.body(finish).0
                });
                self.b.push(StmtKind::If(test, then, otherwise));
                return self.delivered(join);
            }
        };
        self.exit_unless(test, expected, exit);
        self.splice(rest);
        value
    }

    /// Runs `exit`, which does not come back, unless `test` is `expected`.
    fn exit_unless(&mut self, test: Operand, expected: bool, mut exit: Body) {
        let only_faults = exit
            .split_last()
            .is_some_and(|(last, rest)| last.kind.always_faults() && rest.iter().all(is_harmless));
        if let Some(Stmt {
            kind: StmtKind::Check(passes, ..),
            ..
        }) = exit.last_mut().filter(|_| only_faults)
        {
            *passes = if expected {
                test
            } else {
                self.b.unary(UnaryOp::Not, test)
            };
            self.note_speculation(&exit, test, !expected);
            return self.splice(exit);
        }
        let (then, otherwise) = if expected {
            (Vec::new(), exit)
        } else {
            (exit, Vec::new())
        };
        self.b.push(StmtKind::If(test, then, otherwise));
    }

    /// `a && b`, for two operands that are both known already.
    pub(super) fn both(&mut self, a: Operand, b: Operand) -> Operand {
        match (a, b) {
            (Operand::Const(known), other) | (other, Operand::Const(known)) => {
                if known.is_true() {
                    other
                } else {
                    known.into()
                }
            }
            _ => self.b.binary(BinaryOp::And, a, b),
        }
    }

    /// `left && right` for `And`, and `left || right` for `Or`.
    pub(super) fn short_circuit(
        &mut self,
        op: BinaryOp,
        left: Operand,
        right: impl FnOnce(&mut Self) -> Flow<Operand>,
    ) -> Flow<Operand> {
        let goes_on = op == BinaryOp::And;
        if let Some(known) = left.constant() {
            return if known.is_true() == goes_on {
                right(self)
            } else {
                Ok(left)
            };
        }
        let (body, right) = self.body(right);
        if let Ok(right) = right
            && body.iter().all(is_harmless)
        {
            self.note_speculation(&body, left, goes_on);
            self.splice(body);
            return Ok(if right == goes_on.into() {
                left
            } else {
                self.b.binary(op, left, right)
            });
        }
        let evaluated = (body, right.map(Value::from));
        let settled = (Vec::new(), Ok(Operand::from(!goes_on).into()));
        let (then, otherwise) = if goes_on {
            (evaluated, settled)
        } else {
            (settled, evaluated)
        };
        let result = self.branch(Ty::BOOL, left, then, otherwise)?;
        self.scalar(&result)
    }
}

/// Whether the statement is cheap, and changes nothing if it runs when it need not.
fn is_harmless(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Let(
            _,
            Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) | Op::Unary(UnaryOp::Sqrt, _),
        ) => false,
        StmtKind::Let(_, op) => op.address().is_none() && !op.is_convergent(),
        _ => false,
    }
}
