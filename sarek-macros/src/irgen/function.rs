//! Lowers the functions that stay calls, for `sarek-core`'s `lower_calls` to join with the kernel.
//!
//! A reference is a place that is known at compile time, so a function is *specialised* for how its
//! arguments are [passed](super::passing). Calls that pass them alike share one body:
//!
//! ```text
//! sort(&mut a[..n])    one body for `a`, which takes the slice's start and length, as its own calls do
//! sort(&mut b[1..])    a second body, for `b`
//! ```
//!
//! Arguments and results go through *transfer storage*, which no function owns. The callee reads its
//! arguments first and writes its results last, so a recursive call cannot disturb them.
//!
//! As in a loop, a body may read a slot and then add a referent to it, which a later call must allow for. So
//! a body is lowered again until no slot outgrows it, and is reused only while that stays true.

use std::collections::{BTreeMap, BTreeSet};

use sarek_core::ids::Id;
use sarek_core::ir::{self, BinaryOp, Body, CompareOp, Local, Memory, Scalar, Space};
use sarek_core::transform;

use super::flow::MAX_ATTEMPTS;
use super::inlining::{Callable, Mode};
use super::passing::{Arguments, Passing, Policy};
use super::slot::{self, SlotReads};
use super::value::{Place, Purity, SlotId, Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::typeck::{Head, Ty};

/// The most specialisations of one function that may each call the next.
const MAX_NESTED_SPECIALIZATIONS: usize = 16;

#[derive(Default)]
pub(super) struct Functions {
    list: Vec<Function>,
    /// The bodies of those that are finished.
    finished: Vec<transform::Function>,
    /// Those that are being lowered, outermost first.
    open: Vec<Open>,
    /// The storage that a function owns, or that none may.
    claimed_locals: BTreeSet<Local>,
    claimed_memories: BTreeSet<Memory>,
    /// How many calls of recursive functions are in progress.
    depth: Option<Local>,
    /// How many operations the finished bodies have.
    pub operations: usize,
}

/// One specialisation.
struct Function {
    callable: Callable,
    mode: Mode,
    passing: Vec<Passing>,
    name: Local,
    transfer: Transfer,
    reads: SlotReads,
    calls: usize,
    /// Whether it was called while it was being lowered.
    is_reentered: bool,
    is_reusable: bool,
}

#[derive(Clone)]
struct Transfer {
    /// One for each of the [`Arguments::data`].
    params: Vec<Place>,
    result: Place,
}

struct Open {
    id: usize,
    mark: Mark,
    /// How many inlined calls are around it.
    frames: usize,
}

/// The storage that exists at some moment.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    locals: usize,
    memories: usize,
    slots: slot::Mark,
}

impl Functions {
    /// How many inlined calls are around the innermost recursive function.
    pub fn frames_before_recursion(&self) -> usize {
        let is_recursive = |open: &&Open| self.list[open.id].mode == Mode::Recursive;
        self.open
            .iter()
            .rfind(is_recursive)
            .map_or(0, |it| it.frames)
    }

    pub fn innermost_shared(&self) -> Option<Callable> {
        let mut open = self.open.iter().map(|open| &self.list[open.id]);
        let shared = open.rfind(|function| function.mode == Mode::Shared)?;
        Some(shared.callable.clone())
    }

    /// The shared functions that have a body for each call anyway, and the number of the others.
    pub fn shared_by_use(&self) -> (Vec<Callable>, usize) {
        let mut is_useful: BTreeMap<&Callable, bool> = BTreeMap::new();
        for function in self.list.iter().filter(|it| it.mode == Mode::Shared) {
            *is_useful.entry(&function.callable).or_default() |= function.calls > 1;
        }
        let useless = is_useful.iter().filter(|(_, is_useful)| !**is_useful);
        let useless: Vec<_> = useless.map(|(callable, _)| (*callable).clone()).collect();
        let useful = is_useful.len() - useless.len();
        (useless, useful)
    }

    fn open_for<'f>(&'f self, callable: &'f Callable) -> impl Iterator<Item = &'f Open> {
        (self.open.iter()).filter(move |open| self.list[open.id].callable == *callable)
    }
}

impl IrGen<'_> {
    pub(super) fn call_function(
        &mut self,
        callable: &Callable,
        mode: Mode,
        args: &[Value],
    ) -> Flow<Value> {
        let signature = self.tcx.signature(callable.def);
        let policy = Policy {
            copies: !self.inlining.plan.keep_references.contains(callable),
            copies_small: mode == Mode::Shared,
            cycle: self.functions.open_for(callable).next().map(|it| it.mark),
        };
        let mut arguments = Arguments::new(policy);
        let mut passing = Vec::new();
        for (arg, ty) in args.iter().zip(&signature.inputs) {
            let ty = self.normalize(ty.subst(&callable.generics));
            passing.push(self.pass(arg, &ty, &mut arguments)?);
        }
        let output = self.normalize(signature.output.subst(&callable.generics));
        let known = self.functions.list.iter().position(|it| {
            it.is_reusable
                && it.callable == *callable
                && it.passing == passing
                && self.slots.are_current(&it.reads)
        });
        let id = match known {
            Some(id) => id,
            None => self.specialize(callable, mode, passing, &arguments, &output)?,
        };

        let function = &mut self.functions.list[id];
        function.calls += 1;
        function.is_reentered |= self.functions.open.iter().any(|open| open.id == id);
        self.slots.note_call(&function.reads);
        let (name, transfer) = (function.name, function.transfer.clone());
        for (param, (_, value)) in transfer.params.iter().zip(&arguments.data) {
            self.write(param, value)?;
        }
        match mode {
            Mode::Recursive => self.counted_call(name)?,
            _ => self.b.set(name, true),
        }
        if output.head == Head::Never {
            return self.unreachable();
        }
        self.copy_back(&arguments, &transfer.params)?;
        self.read(&transfer.result)
    }

    /// A call that faults instead if the stack is full.
    fn counted_call(&mut self, function: Local) -> Flow<()> {
        let new = || self.b.local(Scalar::U32, Some("depth"));
        let depth = *self.functions.depth.get_or_insert_with(new);
        self.functions.claimed_locals.insert(depth);
        let limit = self.inlining.plan.recursion_limit;
        let before = self.b.get(depth);
        let has_room = self.b.compare(CompareOp::Lt, before, limit);
        let message = format!(
            "stack overflow: more than {limit} recursive calls are in progress; \
             raise the kernel's `recursion_limit`"
        );
        self.check(has_room, &[&message], &[])?;
        let deeper = self.b.binary(BinaryOp::Add, before, 1u32);
        self.b.set(depth, deeper);
        self.b.set(function, true);
        let after = self.b.get(depth);
        let restored = self.b.binary(BinaryOp::Sub, after, 1u32);
        self.b.set(depth, restored);
        Ok(())
    }

    fn mark(&self) -> Mark {
        Mark {
            locals: self.b.kernel.locals.len(),
            memories: self.b.kernel.memories.len(),
            slots: self.slots.mark(),
        }
    }

    /// Declares and lowers a specialisation.
    fn specialize(
        &mut self,
        callable: &Callable,
        mode: Mode,
        passing: Vec<Passing>,
        arguments: &Arguments,
        output: &Ty,
    ) -> Flow<usize> {
        let name = self.tcx.def(callable.def).name.clone();
        if self.functions.open_for(callable).count() >= MAX_NESTED_SPECIALIZATIONS {
            return self.error(format!(
                "each recursive call of `{name}` takes a reference to a variable of the call before, which \
                 Sarek cannot follow here; pass the value, or an index into an array of the first caller's"
            ));
        }
        let before_transfer = self.mark();
        let params = arguments
            .data
            .iter()
            .map(|(ty, _)| self.allocate(ty, Some("argument")));
        let transfer = Transfer {
            params: params.collect::<Flow<_>>()?,
            result: self.allocate(output, Some("result"))?,
        };
        let marker = self.b.local(Scalar::Bool, Some(&name));
        self.claim_since(before_transfer);

        let (id, mark) = (self.functions.list.len(), self.mark());
        self.functions.list.push(Function {
            callable: callable.clone(),
            mode,
            passing,
            name: marker,
            transfer,
            reads: SlotReads::default(),
            calls: 0,
            is_reentered: false,
            is_reusable: true,
        });
        let frames = self.frames.len();
        self.functions.open.push(Open { id, mark, frames });
        let callers_spills = std::mem::take(&mut self.slots.spilled);
        let before = self.inlined_operations();
        let body = self.settled_body(id);
        let body = body.and_then(|body| self.refuse_collectives(&body, mark).map(|()| body));
        self.functions.operations += self.inlined_operations() - before;
        self.slots.spilled = callers_spills;
        self.functions.open.pop();

        let (locals, memories) = self.claim_since(mark);
        self.functions.finished.push(transform::Function {
            name: marker,
            body: body?,
            locals,
            memories,
        });
        Ok(id)
    }

    fn settled_body(&mut self, id: usize) -> Flow<Body> {
        for _ in 0..MAX_ATTEMPTS {
            let mark = self.slots.mark();
            self.slots.spilled = slot::Spilled::default();
            let (body, _) = self.body(|cx| cx.function_body(id));
            if self.halted {
                return Err(Failed);
            }
            // What the functions inside it know of slots leaves out this one's reads.
            let (function, inner) = self.functions.list[id..].split_at_mut(1);
            if function[0].is_reentered {
                inner.iter_mut().for_each(|it| it.is_reusable = false);
            }
            if !self.slots.outgrew(mark) {
                function[0].reads = self.slots.reads_since(mark);
                return Ok(body);
            }
        }
        self.error("Sarek cannot follow the references that this call changes; use indices instead")
    }

    fn function_body(&mut self, id: usize) -> Flow<()> {
        let function = &self.functions.list[id];
        let Callable { def, generics } = function.callable.clone();
        let (passing, transfer) = (function.passing.clone(), function.transfer.clone());
        let frame = self.frame_for(def, generics)?;
        self.receive(&passing, &transfer.params, |cx, args| {
            let value = cx.inline(frame, None, args, None)?;
            cx.write(&transfer.result, &value)
        })
    }

    /// Threads enter a function at different times, and each call of `shared()` is its own allocation.
    fn refuse_collectives(&mut self, body: &Body, mark: Mark) -> Flow<()> {
        let mut memories = self.b.kernel.memories.values().skip(mark.memories);
        let mut is_refused = memories.any(|info| matches!(info.space, Space::Shared(..)));
        ir::walk(body, &mut |stmt| {
            if stmt.kind.group().is_some() {
                (is_refused, self.b.span) = (true, stmt.span);
            }
        });
        if !is_refused {
            return Ok(());
        }
        self.error(
            "a recursive function cannot call `barrier()` or `shared()`, or use `block::`, `subgroup::`, \
             tiles or matrices; do that in its caller",
        )
    }

    /// Takes the private storage since `mark` that no function has yet.
    fn claim_since(&mut self, mark: Mark) -> (Vec<Local>, Vec<Memory>) {
        let (kernel, functions) = (&self.b.kernel, &mut self.functions);
        let of_older_slots = self.slots.locals_before(mark.slots);
        let locals = (kernel.locals.ids().skip(mark.locals))
            .filter(|it| !of_older_slots.contains(it) && functions.claimed_locals.insert(*it));
        let memories = kernel.memories.ids().skip(mark.memories).filter(|it| {
            matches!(kernel.memories[*it].space, Space::Private(..))
                && functions.claimed_memories.insert(*it)
        });
        (locals.collect(), memories.collect())
    }

    /// Whether a referent is a computed value, or storage that was made since `mark`.
    pub(super) fn is_newer(&self, referent: &Value, mark: Mark) -> bool {
        match referent.kind() {
            _ if referent.purity() != Purity::Stored => referent.purity() == Purity::Computed,
            ValueKind::Local(local) => local.index() >= mark.locals,
            ValueKind::Slot(slot) => mark.slots.precedes(*slot),
            ValueKind::Column(column) => {
                let space = &self.b.kernel.memories[column.memory].space;
                column.memory.index() >= mark.memories && matches!(space, Space::Private(..))
            }
            ValueKind::Fields(parts) | ValueKind::List(parts) => {
                parts.iter().any(|part| self.is_newer(part, mark))
            }
            ValueKind::Repeat(part, _)
            | ValueKind::View(part)
            | ValueKind::Array(part, _)
            | ValueKind::Erased(_, part) => self.is_newer(part, mark),
            _ => true,
        }
    }

    /// Fails if a slot that outlives a function is to point at the function's own storage. In Rust that
    /// happens only to a copy that stands in for an argument.
    pub(super) fn refuse_escape(&mut self, slot: SlotId, referent: &Value) -> Flow<()> {
        let escapes =
            |open: &&Open| !open.mark.slots.precedes(slot) && self.is_newer(referent, open.mark);
        let Some(open) = self.functions.open.iter().rfind(escapes) else {
            return Ok(());
        };
        let callable = self.functions.list[open.id].callable.clone();
        let keep_references = &mut self.inlining.plan.keep_references;
        if keep_references.contains(&callable) {
            return self.error("Sarek cannot follow this reference out of a recursive call; give the value or an index instead");
        }
        keep_references.push(callable);
        self.abandon()
    }

    /// Joins the functions with the kernel, once all of it is lowered.
    pub(super) fn lower_calls(&mut self) {
        let empty = ir::Kernel::new(self.b.kernel.signature.clone());
        let kernel = std::mem::replace(&mut self.b.kernel, empty);
        // A shared function in a cycle can be entered once more than the recursive one.
        let max_depth = self.inlining.plan.recursion_limit + 1;
        self.b.kernel =
            transform::lower_calls(kernel, &self.functions.finished, max_depth, &mut self.notes);
    }
}
