//! Loop-invariant load motion and scalar promotion: keeps in a register each scalar that a loop
//! reaches at an invariant index. Invariant divisions leave the loop too.
//!
//! ```text
//! loop { c[i] += x }   =>   v = c[i];  loop { v += x; dirty = true }  if dirty { c[i] = v }
//! ```
//!
//! **Soundness.**
//!
//! - *No other access interferes.* Parameters never alias, and [`alias`](super::alias) must set every
//!   other write in the loop apart. If another read may overlap, the stores stay in the loop as well.
//!   Another thread's write need not appear before a barrier or a fence, so a loop that has one keeps
//!   its accesses to writable memory.
//! - *The early load is in bounds.* It runs only if the first iteration would make the access before
//!   any check, or else if its index passes a test of its own. Checks stay where they are.
//! - *No store is invented.* The flag says whether the loop stored, and every jump out of the loop
//!   writes back. A thread that faults in the loop does not, which a fault allows.

use std::mem::take;
use std::slice::from_ref;

use super::alias::{Overlap, overlap};
use super::loops::{self, Loop, head_exit, may_stop};
use crate::analysis::{Ssa, assignments};
use crate::collections::{SortedMap, SortedSet};
use crate::ir::{
    Address, BinaryOp, Body, Builder, Const, Kernel, Label, Local, Op, Operand, ParamKind, Scalar,
    Space, Stmt, StmtKind, Value, contains, walk,
};
use crate::transform::copy::append;
use crate::transform::guards::{in_bounds, safe_divisor};

/// The most registers that one loop's scalars take. A block of over 512 threads gets half.
const MAX_WORDS: u32 = 40;

/// The most scalars that are loaded though the loop may never reach them.
const MAX_SPECULATED: usize = 8;

/// Says whether it changed any loop.
pub(super) fn run(kernel: Kernel) -> (Kernel, bool) {
    let ssa = Ssa::of(&kernel);
    loops::rewrite(kernel, &mut |b, found| {
        let mut plan = Plan::new(&b.kernel, found);
        plan.list(&b.kernel, &ssa, found.body, false);
        plan.keep_needed();
        if plan.steps.is_empty() {
            return false;
        }
        plan.apply(b, &ssa, found);
        true
    })
}

/// When the first iteration reaches a statement.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Always,
    /// If it passes the test at the top of the loop.
    Entered,
    Maybe,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Load,
    Store,
    /// An atomic, a matrix or a copy.
    Other,
}

/// A scalar of memory that lives in a local while the loop runs.
struct Cell {
    at: Address,
    reach: Reach,
    is_loaded: bool,
    is_stored: bool,
    /// Whether its stores leave the loop.
    sinks: bool,
}

/// Something that runs before the loop.
enum Step {
    /// Gives the next cell its first value.
    Fill(Address),
    /// A statement from the loop: arithmetic, or the load of a cell that is never stored.
    Move(Stmt),
}

struct Plan {
    /// The position of the test at the top of the loop, and its condition.
    head: Option<(usize, Operand)>,
    assigned: SortedMap<Local, usize>,
    accesses: Vec<(Address, Role)>,
    /// Whether other threads' writes may appear during the loop.
    synchronises: bool,
    /// The values so far that may differ between iterations.
    varying: SortedSet<Value>,
    reach: Reach,
    words_left: u32,
    cells: Vec<Cell>,
    steps: Vec<Step>,
    /// The values that are worth moving for their own sake.
    wanted: SortedSet<Value>,
}

fn role(kernel: &Kernel, stmt: &StmtKind) -> Role {
    match *stmt {
        StmtKind::Let(value, Op::Load(at)) if kernel.values[value].ty == at.ty => Role::Load,
        StmtKind::Store(at, value) if kernel.ty(value) == at.ty => Role::Store,
        _ => Role::Other,
    }
}

impl Plan {
    fn new(kernel: &Kernel, found: Loop) -> Self {
        let (mut accesses, mut synchronises) = (Vec::new(), false);
        walk(found.body, &mut |Stmt { kind, .. }| {
            synchronises |= kind.orders_memory() || kind.is_convergent();
            if let Some(at) = kind.address().filter(|at| !kernel.is_read_only(at.memory)) {
                accesses.push((*at, role(kernel, kind)));
            }
        });
        let is_large = kernel.signature.block_size() > 512;
        Self {
            head: head_exit(found.label, found.body),
            assigned: assignments(found.body),
            accesses,
            synchronises,
            varying: SortedSet::new(),
            reach: Reach::Always,
            words_left: if is_large { MAX_WORDS / 2 } else { MAX_WORDS },
            cells: Vec::new(),
            steps: Vec::new(),
            wanted: SortedSet::new(),
        }
    }

    fn list(&mut self, kernel: &Kernel, ssa: &Ssa, body: &[Stmt], is_nested: bool) {
        for (position, stmt) in body.iter().enumerate() {
            let reach = if is_nested { Reach::Maybe } else { self.reach };
            if self.moves(kernel, ssa, &stmt.kind, reach, is_nested) {
                self.steps.push(Step::Move(stmt.clone()));
            } else {
                self.varying.extend(stmt.kind.defined().iter().copied());
            }
            for inner in stmt.kind.bodies() {
                self.list(kernel, ssa, inner, true);
            }
            if is_nested {
                continue;
            } else if self.head.is_some_and(|(exit, _)| exit == position) {
                self.reach = Reach::Entered;
            } else if contains(from_ref(stmt), may_stop) {
                self.reach = Reach::Maybe;
            }
        }
    }

    /// Whether a statement may move before the loop. An access gets a cell if it can have one.
    fn moves(
        &mut self,
        kernel: &Kernel,
        ssa: &Ssa,
        stmt: &StmtKind,
        reach: Reach,
        is_nested: bool,
    ) -> bool {
        let varies = |a: Operand| a.value().is_some_and(|a| self.varying.contains(&a));
        let is_wanted = match (stmt, stmt.address()) {
            (_, Some(at)) => {
                let is_plain = role(kernel, stmt) != Role::Other && !varies(at.index);
                let cell = is_plain.then(|| self.cell(kernel, ssa, at, reach));
                cell.flatten().is_some_and(|cell| !cell.is_stored)
            }
            (StmtKind::Let(_, Op::Get(local)), _) => return !self.assigned.contains_key(local),
            (StmtKind::Let(_, op), _) => {
                let mut is_invariant = true;
                op.for_each_operand(|a| is_invariant &= !varies(a));
                if op.is_speculatable() {
                    return is_invariant;
                }
                is_invariant && !is_nested && matches!(op, Op::Binary(..))
            }
            _ => false,
        };
        if is_wanted {
            self.wanted.extend(stmt.defined().iter().copied());
        }
        is_wanted
    }

    fn position(&self, kernel: &Kernel, ssa: &Ssa, at: &Address) -> Option<usize> {
        let mut cells = self.cells.iter();
        cells.position(|cell| overlap(kernel, ssa, &cell.at, at) == Overlap::Always)
    }

    /// The cell at an invariant address, which is made if it is allowed.
    fn cell(&mut self, kernel: &Kernel, ssa: &Ssa, at: &Address, reach: Reach) -> Option<&Cell> {
        if let Some(position) = self.position(kernel, ssa, at) {
            return Some(&self.cells[position]);
        }
        let is_read_only = kernel.is_read_only(at.memory);
        let has_cells = match kernel.memories[at.memory].space {
            // Unrolling puts a private array in registers, and coarsening an `#[each]` element.
            Space::Private(..) => false,
            Space::Buffer { param, .. } => {
                !matches!(kernel.signature.params[param].kind, ParamKind::Each(_))
            }
            _ => true,
        };
        let speculated = self.cells.iter().filter(|cell| cell.reach == Reach::Maybe);
        let words_left = self.words_left.checked_sub(at.ty.size().div_ceil(4))?;
        if !has_cells
            || (self.synchronises && !is_read_only)
            || (reach == Reach::Maybe && speculated.count() == MAX_SPECULATED)
        {
            return None;
        }
        let mut cell = Cell {
            at: *at,
            reach,
            is_loaded: is_read_only,
            is_stored: false,
            sinks: true,
        };
        for (other, role) in self.accesses.iter().filter(|it| it.0.memory == at.memory) {
            match (role, overlap(kernel, ssa, at, other)) {
                (Role::Other, _) | (Role::Store, Overlap::Maybe) => return None,
                (_, Overlap::Never) => {}
                (Role::Load, Overlap::Maybe) => cell.sinks = false,
                (Role::Load, Overlap::Always) => cell.is_loaded = true,
                (Role::Store, Overlap::Always) => cell.is_stored = true,
            }
        }
        if !cell.is_loaded && !cell.sinks {
            return None;
        }
        self.words_left = words_left;
        self.steps.push(Step::Fill(*at));
        self.cells.push(cell);
        self.cells.last()
    }

    /// Leaves in the loop the arithmetic that no cell or wanted value needs.
    fn keep_needed(&mut self) {
        let wanted = &mut self.wanted;
        self.steps.reverse();
        self.steps.retain(|step| {
            match step {
                Step::Fill(at) => wanted.extend(at.index.value()),
                Step::Move(stmt) if wanted.contains(&stmt.kind.defined()[0]) => {
                    stmt.kind.for_each_operand(|a| wanted.extend(a.value()));
                }
                Step::Move(_) => return false,
            }
            true
        });
        self.steps.reverse();
    }

    fn apply(mut self, b: &mut Builder, ssa: &Ssa, found: Loop) {
        let span = b.span;
        let skips = self.head.map(|(exit, test)| {
            let skips = b.local(Scalar::Bool, None);
            let keep = StmtKind::Set(skips, test).at(span);
            append(b, &[&found.body[..exit], &[keep]].concat());
            b.get(skips)
        });
        let (mut homes, mut moved) = (Vec::new(), SortedSet::new());
        for step in take(&mut self.steps) {
            let Step::Move(Stmt { kind, span }) = step else {
                homes.push(fill(b, &self.cells[homes.len()], skips));
                continue;
            };
            let StmtKind::Let(value, op) = kind else {
                unreachable!("only definitions move");
            };
            b.span = span;
            let op = match op {
                Op::Load(at) => {
                    let position = self.position(&b.kernel, ssa, &at);
                    Op::Get(homes[position.expect("a load that moves has a cell")].value)
                }
                Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), x, y) if b.ty(x).is_int() => {
                    Op::Binary(op, x, safe_divisor(b, x, y))
                }
                _ => op,
            };
            b.push(StmtKind::Let(value, op));
            moved.insert(value);
        }
        let mut rewriter = Rewriter {
            plan: &self,
            ssa,
            homes,
            moved,
            labels: vec![found.label],
        };
        let body = rewriter.list(b, found.body.to_vec());
        b.span = span;
        b.push(StmtKind::Loop(found.label, found.hints, body));
        rewriter.write_back(b);
    }
}

/// The locals of a cell.
#[derive(Clone, Copy)]
struct Home {
    value: Local,
    /// Whether memory lacks the value. `None` if it never does.
    dirty: Option<Local>,
}

/// Declares a cell's locals, and loads its first value. `skips` says that no iteration will run.
fn fill(b: &mut Builder, cell: &Cell, skips: Option<Operand>) -> Home {
    let name = b.kernel.memories[cell.at.memory].name.clone();
    let value = b.local(cell.at.ty, Some(&name));
    b.set(value, Const::zero(cell.at.ty));
    let load = |b: &mut Builder| {
        let first = b.load(cell.at);
        b.set(value, first);
    };
    match (cell.reach, skips) {
        _ if !cell.is_loaded => {}
        (Reach::Always, _) => load(b),
        (Reach::Entered, Some(skips)) => b.branch(skips, |_| {}, load),
        _ => {
            let inside = in_bounds(b, cell.at);
            b.when(inside, load);
        }
    }
    let dirty = (cell.is_stored && cell.sinks).then(|| b.local(Scalar::Bool, Some("dirty")));
    if let Some(dirty) = dirty {
        b.set(dirty, false);
    }
    Home { value, dirty }
}

struct Rewriter<'a> {
    plan: &'a Plan,
    ssa: &'a Ssa,
    homes: Vec<Home>,
    moved: SortedSet<Value>,
    /// The loop's label, and those inside it.
    labels: Vec<Label>,
}

impl Rewriter<'_> {
    fn list(&mut self, b: &mut Builder, body: Body) -> Body {
        b.open();
        for Stmt { mut kind, span } in body {
            if let StmtKind::Block(label, _) | StmtKind::Loop(label, ..) = kind {
                self.labels.push(label);
            }
            for inner in kind.bodies_mut() {
                *inner = self.list(b, take(inner));
            }
            b.span = span;
            let at = kind.address();
            let at = at.filter(|_| role(&b.kernel, &kind) != Role::Other);
            let position = at.and_then(|at| self.plan.position(&b.kernel, self.ssa, at));
            match (&mut kind, position.map(|position| self.homes[position])) {
                (StmtKind::Let(value, _), _) if self.moved.contains(value) => continue,
                (StmtKind::Let(_, op), Some(home)) => *op = Op::Get(home.value),
                (StmtKind::Store(_, value), Some(home)) => {
                    b.set(home.value, *value);
                    if let Some(dirty) = home.dirty {
                        kind = StmtKind::Set(dirty, true.into());
                    }
                }
                (StmtKind::Break(label), _) if self.labels.contains(label) => {}
                (StmtKind::Break(_) | StmtKind::Return, _) => self.write_back(b),
                _ => {}
            }
            b.push(kind);
        }
        b.close()
    }

    fn write_back(&self, b: &mut Builder) {
        for (cell, home) in self.plan.cells.iter().zip(&self.homes) {
            if let Some(dirty) = home.dirty {
                let is_dirty = b.get(dirty);
                b.when(is_dirty, |b| {
                    let value = b.get(home.value);
                    b.push(StmtKind::Store(cell.at, value));
                });
            }
        }
    }
}
