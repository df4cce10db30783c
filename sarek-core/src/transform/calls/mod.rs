//! Call lowering: turns calls, recursive ones too, into a state machine in the kernel's one body.
//!
//! SPIR-V has no recursion, and Mesa inlines every SPIR-V function, so no target's own calls would
//! do. This pass runs straight after the front end, and later passes see only loops and locals.
//!
//! A *region* is a shortest run of statements that holds some calls. Each region and each function is a
//! *routine*, which is cut into *segments* at its calls. A region becomes one loop, with a case for each of
//! its own segments and for those of the functions that it reaches:
//!
//! ```text
//! a; f(); b; f(); c    =>    state = 0
//!                            loop {
//!                                if state == 0 { a; link = 1; state = 3 }
//!                                if state == 1 { b; link = 2; state = 3 }
//!                                if state == 2 { c; break }
//!                                if state == 3 { the body of f; state = link }
//!                            }
//! ```
//!
//! Callers come before callees, so threads that call from different places run the callee together.
//! `state` may differ between threads, so a region holds no convergent statement.
//!
//! To a driver, any segment may follow any other. So [`liveness`] finds what really lives from one segment to
//! the next, and allocates a few *carrier* locals for that. The stack is a set of private arrays, indexed by how
//! many calls of a function are in progress. A recursive call saves its live carriers there. A variable that
//! another function reaches, or a long array, lives there for good.

mod bits;
mod liveness;
mod machine;
mod segments;
#[cfg(test)]
mod tests;

use crate::analysis::has_matrices;
use crate::collections::{HashedMap, SortedMap};
use crate::ir::{
    BinaryOp, Body, Builder, Kernel, Local, Memory, MemoryInfo, Notes, Op, Operand, Scalar, Space,
    Stmt, StmtKind, Value, contains, walk,
};
use liveness::Liveness;
use segments::Segments;

/// A function of a kernel. Its arguments and results pass through variables that it does not own.
pub struct Function {
    /// A local that stands for the function: a call is a `Set` of it.
    pub name: Local,
    /// What a call runs. No statement in it is convergent, and no `Break` leaves it.
    pub body: Body,
    /// The locals that each call has to itself, and that are unspecified until it writes them.
    pub locals: Vec<Local>,
    /// The same for private arrays.
    pub memories: Vec<Memory>,
}

/// Replaces every call in `kernel`, and keeps its `notes` true.
///
/// The caller's own checks must ensure that at most `max_depth` calls of one function are in progress.
pub fn lower_calls(
    kernel: Kernel,
    functions: &[Function],
    max_depth: u32,
    notes: &mut Notes,
) -> Kernel {
    let graph = CallGraph::of(functions);
    let called = graph.reached_from(&kernel.body);
    if called.is_empty() {
        return kernel;
    }
    let mut mentions = Mentions::default();
    mentions.add(&kernel.body, notes);
    for &function in &called {
        mentions.add(&functions[function].body, notes);
    }
    // A local that holds a matrix can hold nothing else.
    let shares_carriers = !has_matrices(&kernel);
    let (mut b, body) = Builder::rebuild(kernel);
    let mut lowerer = Lowerer {
        state: b.local(Scalar::U32, Some("state")),
        link: b.local(Scalar::U32, Some("link")),
        b,
        notes,
        graph,
        mentions,
        shares_carriers,
        frames: max_depth + 1,
        routines: SortedMap::new(),
        stacked: SortedMap::new(),
    };
    for function in called {
        let routine = lowerer.function(function, &functions[function]);
        lowerer.routines.insert(function, routine);
    }
    lowerer.list(&body);
    lowerer.b.kernel
}

/// Which function calls which. A function is known by its position.
struct CallGraph {
    named: SortedMap<Local, usize>,
    callees: Vec<Vec<usize>>,
}

impl CallGraph {
    fn of(functions: &[Function]) -> Self {
        let names = functions.iter().map(|function| function.name);
        let mut graph = Self {
            named: names.zip(0..).collect(),
            callees: Vec::new(),
        };
        graph.callees = (functions.iter().map(|it| graph.called_by(&it.body))).collect();
        graph
    }

    /// The function that this statement itself calls.
    fn callee(&self, stmt: &StmtKind) -> Option<usize> {
        match stmt {
            StmtKind::Set(local, _) => self.named.get(local).copied(),
            _ => None,
        }
    }

    fn has_call(&self, body: &[Stmt]) -> bool {
        contains(body, |stmt| self.callee(stmt).is_some())
    }

    fn called_by(&self, body: &[Stmt]) -> Vec<usize> {
        let mut callees = Vec::new();
        walk(body, &mut |stmt| callees.extend(self.callee(&stmt.kind)));
        callees
    }

    /// The functions that `body` may lead to, callers first.
    fn reached_from(&self, body: &[Stmt]) -> Vec<usize> {
        self.reverse_postorder(&self.called_by(body))
    }

    /// Whether a call of `from` may lead to another call, of `to`.
    fn leads(&self, from: usize, to: usize) -> bool {
        self.reverse_postorder(&self.callees[from]).contains(&to)
    }

    fn reverse_postorder(&self, roots: &[usize]) -> Vec<usize> {
        fn visit(graph: &CallGraph, roots: &[usize], seen: &mut [bool], order: &mut Vec<usize>) {
            for &function in roots {
                if !std::mem::replace(&mut seen[function], true) {
                    visit(graph, &graph.callees[function], seen, order);
                    order.push(function);
                }
            }
        }
        let mut order = Vec::new();
        visit(
            self,
            roots,
            &mut vec![false; self.callees.len()],
            &mut order,
        );
        order.reverse();
        order
    }
}

/// Anything that keeps a number from one statement to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Var {
    Value(Value),
    Local(Local),
    Memory(Memory),
}

/// Calls `f` on each value that this statement itself, or a note on it, reads.
fn for_each_read(stmt: &StmtKind, notes: &Notes, f: &mut dyn FnMut(Value)) {
    let mut read = |operand: Operand| operand.value().into_iter().for_each(&mut *f);
    stmt.for_each_operand(&mut read);
    if let StmtKind::Let(value, _) = stmt
        && let Some(note) = notes.overflows.get(value)
    {
        note.operands.into_iter().for_each(&mut read);
        note.guards.iter().for_each(|guard| read(guard.0));
    }
}

/// How often some code names each variable.
#[derive(Default)]
struct Mentions(HashedMap<Var, u32>);

impl Mentions {
    fn add(&mut self, body: &[Stmt], notes: &Notes) {
        let mut count = |var| *self.0.get_or_insert_with(var, || 0) += 1;
        walk(body, &mut |Stmt { kind, .. }| {
            for_each_read(kind, notes, &mut |value| count(Var::Value(value)));
            if let StmtKind::Set(local, _) | StmtKind::Let(_, Op::Get(local)) = kind {
                count(Var::Local(*local));
            } else if let Some(address) = kind.address() {
                count(Var::Memory(address.memory));
            }
        });
    }

    fn of(&self, var: Var) -> u32 {
        self.0.get(&var).copied().unwrap_or(0)
    }
}

/// A region or a function, ready to be emitted.
struct Routine {
    segments: Segments,
    liveness: Liveness,
    /// Set for a function that may call itself.
    stack: Option<Stack>,
}

/// What a recursive function keeps for each of its calls in progress.
struct Stack {
    /// How many such calls there are, which is the index of the innermost one's frame.
    level: Local,
    /// Where each carrier is saved.
    saved: SortedMap<Local, Memory>,
}

/// A variable that lives on a stack.
#[derive(Clone, Copy)]
struct Stacked {
    level: Local,
    memory: Memory,
    /// The scalars in each frame.
    len: u32,
}

struct Lowerer<'n> {
    b: Builder,
    notes: &'n mut Notes,
    graph: CallGraph,
    /// Those of the whole kernel and its functions.
    mentions: Mentions,
    shares_carriers: bool,
    /// The length of a stack, whose first frame is unused.
    frames: u32,
    /// The segment that runs next.
    state: Local,
    /// The segment to which the function that is being entered returns.
    link: Local,
    routines: SortedMap<usize, Routine>,
    stacked: SortedMap<Var, Stacked>,
}

impl Lowerer<'_> {
    /// Appends `body`, with a state machine in place of each region.
    fn list(&mut self, mut body: &[Stmt]) {
        let is_convergent =
            |stmt: &Stmt| contains(std::slice::from_ref(stmt), StmtKind::is_convergent);
        while let [first, rest @ ..] = body {
            let has_call = |stmt: &Stmt| self.graph.has_call(std::slice::from_ref(stmt));
            if !has_call(first) {
                self.b.kernel.body.push(first.clone());
                body = rest;
                continue;
            }
            let run = body.iter().position(is_convergent).unwrap_or(body.len());
            let len = body[..run]
                .iter()
                .rposition(has_call)
                .map_or(0, |at| at + 1);
            let sides = first.kind.bodies().filter(|it| self.graph.has_call(it));
            if len == 0 || len == 1 && sides.count() == 1 {
                let mut stmt = first.clone();
                for inner in stmt.kind.bodies_mut() {
                    self.b.open();
                    self.list(inner);
                    *inner = self.b.close();
                }
                self.b.kernel.body.push(stmt);
                body = rest;
            } else {
                self.region(&body[..len]);
                body = &body[len..];
            }
        }
    }

    fn region(&mut self, source: &[Stmt]) {
        let mut own = Mentions::default();
        own.add(source, self.notes);
        let mut body = Body::new();
        let mut exported = Vec::new();
        for stmt in source {
            body.push(stmt.clone());
            for &value in stmt.kind.defined() {
                if own.of(Var::Value(value)) < self.mentions.of(Var::Value(value)) {
                    let local = self.b.local(self.b.ty(value), None);
                    body.push(StmtKind::Set(local, value.into()).at(stmt.span));
                    exported.push((value, local));
                }
            }
        }
        let segments = Segments::of(&mut self.b.kernel, &self.graph, body, segments::End::Exit);
        let exclusive = own.0.entries().iter();
        let exclusive = exclusive.filter(|(var, count)| self.mentions.of(*var) == *count);
        let exclusive: Vec<Var> = exclusive.map(|(var, _)| *var).collect();
        let mut liveness = Liveness::of(&self.b.kernel, self.notes, &segments, &exclusive);
        // A loop around the region may bring these back to it.
        liveness.release_live_on_entry();
        liveness.allocate(&mut self.b, &[], self.shares_carriers);
        let region = Routine {
            segments,
            liveness,
            stack: None,
        };
        self.b.span = source[0].span;
        let functions = self.graph.reached_from(source);
        machine::emit(self, &region, &functions);
        for (value, local) in exported {
            self.notes.overflows.remove(&value);
            self.b.push(StmtKind::Let(value, Op::Get(local)));
        }
    }

    fn function(&mut self, id: usize, function: &Function) -> Routine {
        let level = (self.graph.leads(id, id)).then(|| self.b.local(Scalar::U32, Some("level")));
        let body = self.framed(&function.body, level);
        let segments = Segments::of(&mut self.b.kernel, &self.graph, body, segments::End::Return);

        let mut own = Mentions::default();
        own.add(&function.body, self.notes);
        let owned = function.locals.iter().map(|local| Var::Local(*local));
        let owned = owned.chain(function.memories.iter().map(|memory| Var::Memory(*memory)));
        let (exclusive, mut lent): (Vec<Var>, _) =
            owned.partition(|var| own.of(*var) == self.mentions.of(*var));
        let mut liveness = Liveness::of(&self.b.kernel, self.notes, &segments, &exclusive);

        let reenters = |callee| callee == id || self.graph.leads(callee, id);
        let resumptions = (segments.list.iter().enumerate())
            .filter(|(_, segment)| segment.callee.is_some_and(reenters));
        let resumptions: Vec<usize> = resumptions.map(|(at, _)| at).collect();
        liveness.allocate(&mut self.b, &resumptions, self.shares_carriers);
        let stack = level.map(|level| {
            let mut saved = SortedMap::new();
            for &at in &resumptions {
                lent.extend(liveness.long_arrays_at(at));
                for carrier in liveness.carriers_at(at) {
                    saved.get_or_insert_with(carrier, || self.stack_for(carrier));
                }
            }
            lent.into_iter()
                .for_each(|var| self.move_to_stack(var, level));
            Stack { level, saved }
        });
        let mut routine = Routine {
            segments,
            liveness,
            stack,
        };
        for at in resumptions {
            routine.segments.list[at].is_reentered = true;
        }
        routine
    }

    /// A function's body between its prologue and its epilogue.
    fn framed(&mut self, body: &[Stmt], level: Option<Local>) -> Body {
        let (state, link) = (self.state, self.link);
        let step = |b: &mut Builder, op| {
            if let Some(level) = level {
                let before = b.get(level);
                let after = b.binary(op, before, 1u32);
                b.set(level, after);
            }
        };
        self.b.body(|b| {
            let caller = b.get(link);
            step(b, BinaryOp::Add);
            b.kernel.body.extend_from_slice(body);
            step(b, BinaryOp::Sub);
            b.set(state, caller);
        })
    }

    /// An array with a place for `local` in each frame.
    fn stack_for(&mut self, local: Local) -> Memory {
        let ty = self.b.kernel.locals[local].ty.stored();
        self.b.kernel.memories.push(MemoryInfo {
            name: "stack".into(),
            space: Space::Private(ty, self.frames),
        })
    }

    fn move_to_stack(&mut self, var: Var, level: Local) {
        let (memory, len) = match var {
            _ if self.stacked.contains_key(&var) => return,
            Var::Local(local) => (self.stack_for(local), 1),
            Var::Memory(memory) => {
                let Space::Private(_, len) = &mut self.b.kernel.memories[memory].space else {
                    unreachable!("a function owns only private arrays");
                };
                let all = len.saturating_mul(self.frames);
                (memory, std::mem::replace(len, all))
            }
            Var::Value(_) => unreachable!("a value belongs to one routine"),
        };
        self.stacked.insert(var, Stacked { level, memory, len });
    }
}
