//! Lowers the checks, prints and polls in statements that only a live thread runs.
//!
//! The caller supplies the [`Exits`]: a `return`, or the end of a segment of the skeleton.
//!
//! A fault leaves one loop or `if` at a time, with a flag that is tested after each. Drivers bring a
//! subgroup together again only where all paths out of a branch meet. If a fault jumped straight to
//! the report, threads that left a loop at different iterations would each run the rest of the
//! kernel on their own.

use std::mem::take;
use std::slice::from_ref;

use super::FaultMode;
use super::broadcast::Broadcaster;
use super::plan::{FaultPlan, POLL_INTERVAL};
use super::report::Reporter;
use crate::analysis::Site;
use crate::ids::{Id, IdMap};
use crate::ir::{
    BinaryOp, Body, Builder, CompareOp, Group, Kernel, Label, Local, LoopHints, Op, Operand,
    Scalar, Stmt, StmtKind, UnaryOp, Unroll, Value, contains, ends_in_jump, size,
};
use crate::transform::copy::append;

/// The most statements, and the most copies, that a loop's body is repeated to.
const MAX_REPEATED: usize = 96;
const MAX_COPIES: usize = 4;

pub(super) struct Lowerer<'p> {
    pub(super) b: Builder,
    pub(super) reporter: Reporter,
    pub(super) broadcaster: Broadcaster,
    pub(super) plan: &'p FaultPlan,
    /// The local that carries each value whose definition is no longer in scope.
    pub(super) carried: IdMap<Value, Option<Local>>,
    /// The iterations that the thread has made of all the loops that it polls in.
    iterations: Local,
    /// Whether a check has failed in the statement that has just ended.
    failed: Local,
}

/// The ways out of a run of statements.
pub(super) struct Exits {
    /// The label that a fault leaves, once a check needs it. The report follows the outermost.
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

    fn fault(&mut self, b: &mut Builder) -> Label {
        *(self.fault).get_or_insert_with(|| b.kernel.labels.push(Some("checked".into())))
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

/// How often a loop's body is repeated between two tests of whether a poll is due. The test takes five
/// instructions, which would slow down a short loop such as Euclid's.
fn copies_for_one_poll(hints: LoopHints, body: &[Stmt]) -> usize {
    let is_slow = |stmt: &StmtKind| {
        stmt.is_convergent()
            || matches!(
                stmt,
                StmtKind::Loop(..) | StmtKind::Let(_, Op::Atomic(..) | Op::AtomicLoad(_))
            )
    };
    if hints.unroll != Unroll::Auto || ends_in_jump(body) || contains(body, is_slow) {
        return 1;
    }
    (MAX_REPEATED / size(body).max(1)).clamp(1, MAX_COPIES)
}

impl<'p> Lowerer<'p> {
    pub(super) fn new(mut b: Builder, body: &[Stmt], id: u64, plan: &'p FaultPlan) -> Self {
        Self {
            broadcaster: Broadcaster::new(&b.kernel, body),
            reporter: Reporter::new(&mut b, body, id),
            carried: b.kernel.values.side_table(None),
            iterations: b.local(Scalar::U32, Some("trips")),
            failed: b.local(Scalar::Bool, Some("failed")),
            b,
            plan,
        }
    }

    /// Lowers a whole kernel, in which a thread returns when it stops.
    pub(super) fn exit_on_fault(mut self, body: Body) -> Kernel {
        let mut exits = Exits::new(StmtKind::Return);
        let body = self.list(body, &mut Site::new(0), &mut exits, false);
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

    fn list(&mut self, body: Body, next: &mut Site, exits: &mut Exits, repeats: bool) -> Body {
        self.b.open();
        let mut stmts = body.into_iter();
        while let Some(stmt) = stmts.next() {
            // Paths also meet at a barrier, and where those out of the list do.
            let meets_next = match stmts.as_slice().first() {
                Some(next) => next.kind == StmtKind::Barrier,
                None => !repeats,
            };
            if meets_next {
                self.lower(stmt, *next, exits);
            } else {
                self.stmt(stmt, *next, exits);
            }
            *next = self.plan.ends[*next];
        }
        self.b.close()
    }

    /// The operand, or what carries it if it is no longer in scope.
    pub(super) fn fetch(&mut self, operand: Operand) -> Operand {
        let local = operand.value().and_then(|value| self.carried[value]);
        local.map_or(operand, |local| self.b.get(local))
    }

    /// Appends a statement, at whose end all paths through it meet.
    pub(super) fn stmt(&mut self, stmt: Stmt, site: Site, exits: &mut Exits) {
        let does_work = |stmt: &StmtKind| match stmt {
            StmtKind::Let(_, op) => !op.is_speculatable(),
            _ => !matches!(stmt, StmtKind::If(..) | StmtKind::Check(..)),
        };
        let own = match &stmt.kind {
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => Some(*label),
            // Other `if`s only say which check has failed, and with what.
            StmtKind::If(..) if contains(from_ref(&stmt), does_work) => None,
            _ => return self.lower(stmt, site, exits),
        };
        if !contains(from_ref(&stmt), |it| matches!(it, StmtKind::Check(..))) {
            return self.lower(stmt, site, exits);
        }
        self.b.span = stmt.span;
        self.b.set(self.failed, false);
        let label = own.unwrap_or_else(|| self.b.kernel.labels.push(None));
        let outer = exits.fault.replace(label);
        if own.is_some() {
            self.lower(stmt, site, exits);
        } else {
            self.b.open();
            self.lower(stmt, site, exits);
            let body = self.b.close();
            self.b.push(StmtKind::Block(label, body));
        }
        exits.fault = outer;
        let failed = self.b.get(self.failed);
        let fault = exits.fault(&mut self.b);
        self.b.break_if(failed, fault);
    }

    fn lower(&mut self, Stmt { mut kind, span }: Stmt, site: Site, exits: &mut Exits) {
        let (mut next, repeats) = (site.next(), matches!(kind, StmtKind::Loop(..)));
        for inner in kind.bodies_mut() {
            *inner = self.list(take(inner), &mut next, exits, repeats);
        }
        self.b.span = span;
        kind.for_each_operand_mut(|operand| *operand = self.fetch(*operand));
        let b = &mut self.b;
        match kind {
            StmtKind::Check(test, message, args) => {
                let fault = exits.fault(b);
                let fails = b.unary(UnaryOp::Not, test);
                b.when(fails, |b| {
                    self.reporter.remember(b, message, &args);
                    b.set(self.failed, true);
                    b.push(StmtKind::Break(fault));
                });
            }
            StmtKind::Print(message, args) => self.reporter.print(b, message, &args),
            StmtKind::Loop(label, hints, body) if self.plan.polls[site] => {
                exits.can_stop = true;
                // ptxas sees that a thread which returns from here is not waited for, and takes a
                // loop whose own exit follows from the flag for a spin that must yield.
                let is_direct = self.plan.mode == FaultMode::Exit && exits.stop == StmtKind::Return;
                let stops = (!is_direct).then(|| b.local(Scalar::Bool, Some("stops")));
                if let Some(stops) = stops {
                    b.set(stops, false);
                }
                let copies = copies_for_one_poll(hints, &body);
                let body = b.body(|b| {
                    (1..copies).for_each(|_| append(b, &body));
                    b.kernel.body.extend(body);
                    at_poll_interval(b, self.iterations, |b| {
                        let mut look = |b: &mut Builder| self.reporter.has_faulted(b);
                        let faulted = match self.plan.votes.contains(&site) {
                            true => self
                                .broadcaster
                                .broadcast(b, Group::Block, Scalar::Bool, look),
                            false => look(b),
                        };
                        if let Some(stops) = stops {
                            b.set(stops, faulted);
                            b.break_if(faulted, label);
                        } else {
                            b.when(faulted, |b| b.push(StmtKind::Return));
                        }
                    });
                });
                b.push(StmtKind::Loop(label, hints, body));
                if let Some(stops) = stops {
                    let stops = b.get(stops);
                    b.when(stops, |b| b.push(exits.stop.clone()));
                }
            }
            _ => b.push(kind),
        }
    }
}
