//! Lowers the checks, prints and polls in statements that only a live thread runs.
//!
//! The caller supplies the [`Exits`]: a `return`, or the end of a segment of the skeleton.

use std::mem::take;

use super::plan::{FaultPlan, POLL_INTERVAL};
use super::report::Reporter;
use crate::analysis::Site;
use crate::ids::{Id, IdMap};
use crate::ir::{
    BinaryOp, Body, Builder, CompareOp, Kernel, Label, Local, Operand, Scalar, Stmt, StmtKind,
    UnaryOp, Value,
};

pub(super) struct Lowerer<'p> {
    pub(super) b: Builder,
    pub(super) reporter: Reporter,
    pub(super) plan: &'p FaultPlan,
    /// The local that carries each value whose definition is no longer in scope.
    pub(super) carried: IdMap<Value, Option<Local>>,
    /// The iterations that the thread has made of all the loops that it polls in.
    iterations: Local,
}

/// The ways out of a run of statements.
pub(super) struct Exits {
    /// The block after which a fault is reported, once a check needs it.
    fault: Option<Label>,
    /// The jump for a thread that sees another's fault.
    stop: StmtKind,
    /// Whether anything takes that jump.
    pub(super) can_stop: bool,
}

impl Exits {
    pub(super) fn new(stop: StmtKind) -> Self {
        Self {
            fault: None,
            stop,
            can_stop: false,
        }
    }
}

/// Counts an iteration, and has `poll` run once in [`POLL_INTERVAL`] of them.
pub(super) fn at_poll_interval(
    b: &mut Builder,
    iterations: Local,
    poll: impl FnOnce(&mut Builder),
) {
    let before = b.get(iterations);
    let count = b.binary(BinaryOp::Add, before, 1u32);
    b.set(iterations, count);
    let phase = b.binary(BinaryOp::And, count, POLL_INTERVAL - 1);
    let due = b.compare(CompareOp::Eq, phase, 0u32);
    b.when(due, poll);
}

impl<'p> Lowerer<'p> {
    pub(super) fn new(mut b: Builder, body: &[Stmt], id: u64, plan: &'p FaultPlan) -> Self {
        Self {
            reporter: Reporter::new(&mut b, body, id),
            carried: b.kernel.values.side_table(None),
            iterations: b.local(Scalar::U32, Some("trips")),
            b,
            plan,
        }
    }

    /// Lowers a whole kernel, in which a thread returns when it stops.
    pub(super) fn exit_on_fault(mut self, body: Body) -> Kernel {
        let mut exits = Exits::new(StmtKind::Return);
        let body = self.list(body, &mut Site::new(0), &mut exits);
        self.with_report(body, StmtKind::Return, &exits);
        self.b.kernel
    }

    /// Appends lowered statements. If one can fault, the report follows, and `skip` jumps over it.
    /// Returns whether it does.
    pub(super) fn with_report(&mut self, mut body: Body, skip: StmtKind, exits: &Exits) -> bool {
        let Some(fault) = exits.fault else {
            self.b.kernel.body.append(&mut body);
            return false;
        };
        let body = self.b.body(|b| {
            b.kernel.body = body;
            b.push(skip);
        });
        self.b.push(StmtKind::Block(fault, body));
        self.reporter.report(&mut self.b);
        true
    }

    fn list(&mut self, body: Body, next: &mut Site, exits: &mut Exits) -> Body {
        self.b.open();
        for stmt in body {
            self.stmt(stmt, *next, exits);
            *next = self.plan.ends[*next];
        }
        self.b.close()
    }

    /// The operand, or what carries it if it is no longer in scope.
    pub(super) fn fetch(&mut self, operand: Operand) -> Operand {
        let local = operand.value().and_then(|value| self.carried[value]);
        local.map_or(operand, |local| self.b.get(local))
    }

    pub(super) fn stmt(&mut self, Stmt { mut kind, span }: Stmt, site: Site, exits: &mut Exits) {
        let mut next = site.next();
        for inner in kind.bodies_mut() {
            *inner = self.list(take(inner), &mut next, exits);
        }
        self.b.span = span;
        kind.for_each_operand_mut(|operand| *operand = self.fetch(*operand));
        let b = &mut self.b;
        match kind {
            StmtKind::Check(test, message, args) => {
                let fault = *exits
                    .fault
                    .get_or_insert_with(|| b.kernel.labels.push(Some("checked".into())));
                let failed = b.unary(UnaryOp::Not, test);
                b.when(failed, |b| {
                    self.reporter.remember(b, message, &args);
                    b.push(StmtKind::Break(fault));
                });
            }
            StmtKind::Print(message, args) => self.reporter.print(b, message, &args),
            StmtKind::Loop(label, hints, body) if self.plan.polls[site] => {
                exits.can_stop = true;
                let body = b.body(|b| {
                    b.kernel.body = body;
                    at_poll_interval(b, self.iterations, |b| {
                        let faulted = self.reporter.has_faulted(b);
                        b.when(faulted, |b| b.push(exits.stop.clone()));
                    });
                });
                b.push(StmtKind::Loop(label, hints, body));
            }
            _ => b.push(kind),
        }
    }
}
