//! IR generation: turns one instance of a kernel into one function of scalars.
//!
//! The IR has no aggregates or pointers, so this is a partial evaluator over typed bodies.
//! It walks the kernel in evaluation order, monomorphises each call and inlines most, and keeps each
//! Rust value as a tree with IR operands at its leaves (`value`): scalar replacement of aggregates,
//! done on the way.
//!
//! ```text
//! let p = Point { x: a, y: 2.0 };      emits nothing:  p is Fields[%a, 2.0]
//! let r = &p.x;                        emits nothing:  r is a pointer to the leaf %a
//! *r * p.y                             %1 = mul %a, 2.0
//! ```
//!
//! An immutable variable is an SSA value, and a `mut` one gets IR locals. A branch on a constant is
//! lowered on one side only, which the library relies on to choose code by type. All other
//! optimisation is `sarek-core`'s, and nothing here depends on the target.

mod access;
mod alternatives;
mod array;
mod call;
mod cell;
mod closure;
mod collective;
mod composite;
mod constant;
mod control;
mod derived;
mod erased;
mod expr;
mod flow;
mod function;
mod host_layout;
mod inlining;
mod intrinsic;
mod kernel;
mod matrix;
mod message;
mod notes;
mod operator;
mod passing;
mod pattern;
mod place;
mod shape;
mod slot;
mod storage;
mod tile;
mod tile_rules;
mod value;
mod wide;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use sarek_core::ids::IdMap;
use sarek_core::ir::{self, Builder, Kernel, Label, Location, Operand, Signature, StmtKind};

pub use constant::{const_parts, eval_const};
#[cfg(test)]
pub use kernel::unoptimized;
pub use kernel::{Instance, Lowered, kernel};

use crate::ids::DefId;
use crate::syntax::Site;
use crate::syntax::ast::{LabelId, Name, NodeId, VarId};
use crate::typeck::{Head, NodeInfo, Solver, Ty, TyCtxt, TypeckResults};
use Stop::Failed;
use flow::{Join, JoinId};
use value::{Place, Value, ValueKind};

/// How many expressions one kernel may have after inlining.
const MAX_EXPRESSIONS: u32 = 400_000;

/// How deeply they may nest then.
const MAX_NESTING: u32 = 768;

/// Why control does not get past some code. Like `!` in Rust, `?` then skips the rest of the block.
enum Stop {
    /// The code ends in a jump, a fault or an endless loop.
    Jumped,
    /// It cannot be lowered. If nobody has said why, [`IrGen::reported`] does.
    Failed,
}

type Flow<T> = Result<T, Stop>;

/// One inlined call.
struct Frame {
    def: DefId,
    args: Vec<Ty>,
    typed: Rc<TypeckResults>,
    vars: BTreeMap<VarId, Place>,
    /// Where each loop's or block's `break` goes, and each loop's `continue`.
    exits: BTreeMap<(LabelId, Jump), JoinId>,
    /// Where `return` goes. The kernel's own ends the thread.
    output: Option<JoinId>,
    /// The library's code has no location: faults and errors in it name the user's call.
    in_library: bool,
    /// Whether it is a closure inside `def`, and not `def` itself.
    is_closure: bool,
    /// Whether this point is in a constant or a `const` block, where an overflow is an error.
    is_const: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Jump {
    Break,
    Continue,
}

/// What the user wrote at each of a kernel's spans, for errors that are found in its IR.
struct SourceMap {
    sites: IdMap<ir::Span, Site>,
    /// The function of the prelude that is called there, where threads act together.
    collectives: BTreeMap<ir::Span, String>,
    /// Where a block works on a tile.
    tile_operations: BTreeSet<ir::Span>,
}

/// Generates the IR of one kernel instance, or of one constant.
struct IrGen<'p> {
    tcx: &'p TyCtxt,
    b: Builder,
    /// The innermost call is last.
    frames: Vec<Frame>,
    joins: IdMap<JoinId, Join>,
    /// How many statements leave each label.
    jumps: BTreeMap<Label, u32>,
    slots: slot::Slots,
    inlining: inlining::Inlining,
    functions: function::Functions,
    /// Each constant list that is in memory, with its columns.
    tables: Vec<(Value, Value)>,
    /// The memories that hold tiles.
    tile_memories: BTreeSet<ir::Memory>,
    source_map: SourceMap,
    notes: ir::Notes,
    /// The caches of `normalize` and of `callee`.
    concrete: BTreeMap<Ty, Ty>,
    callees: BTreeMap<(DefId, Vec<Ty>), call::Callee>,
    /// Whether each type so far holds a `Cell`. `None` if the program names no `Cell`.
    cells: Option<BTreeMap<Ty, bool>>,
    /// Whether the program names `Drop`.
    has_destructors: bool,
    /// The variable being initialised, after which new memory is named.
    naming: Option<Name>,
    /// How many loops enclose this point.
    loops: u32,
    /// The counts behind [`MAX_EXPRESSIONS`] and [`MAX_NESTING`].
    expressions: u32,
    nesting: u32,
    /// Set by an error that going on would only repeat.
    halted: bool,
}

impl<'p> IrGen<'p> {
    /// Starts a kernel that has the name of `def` and no parameters yet.
    fn new(tcx: &'p TyCtxt, def: DefId, block: [u32; 3]) -> Self {
        let def = tcx.def(def);
        let mut kernel = Kernel::new(Signature {
            name: def.name.to_string(),
            params: IdMap::default(),
            block,
        });
        let span = kernel.spans.push(location(def.site()));
        Self {
            tcx,
            b: Builder::new(kernel, span),
            frames: Vec::new(),
            joins: IdMap::default(),
            jumps: BTreeMap::new(),
            slots: slot::Slots::default(),
            inlining: inlining::Inlining::default(),
            functions: function::Functions::default(),
            tables: Vec::new(),
            tile_memories: BTreeSet::new(),
            source_map: SourceMap {
                sites: IdMap::from_iter([def.site()]),
                collectives: BTreeMap::new(),
                tile_operations: BTreeSet::new(),
            },
            notes: ir::Notes::default(),
            concrete: BTreeMap::new(),
            callees: BTreeMap::new(),
            cells: tcx.links_to_std("std::cell::Cell").then(BTreeMap::new),
            has_destructors: tcx.links_to_std("std::ops::Drop"),
            naming: None,
            loops: 0,
            expressions: 0,
            nesting: 0,
            halted: false,
        }
    }

    fn frame(&self) -> &Frame {
        self.frames
            .last()
            .expect("an expression is lowered inside a call")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames
            .last_mut()
            .expect("an expression is lowered inside a call")
    }

    fn node(&self, id: NodeId) -> &NodeInfo {
        &self.frame().typed.nodes[id]
    }

    /// The user's tokens that new statements come from.
    fn site(&self) -> Site {
        self.source_map.sites[self.b.span]
    }

    /// Attributes the statements that follow to `site`, unless that is in the library.
    fn at(&mut self, site: Site) {
        if self.frames.last().is_none_or(|frame| !frame.in_library) {
            self.b.span = self.b.kernel.spans.push(location(site));
            self.source_map.sites.push(site);
        }
    }

    fn error<T>(&mut self, message: impl Into<String>) -> Flow<T> {
        if !self.inlining.is_stale && !self.inline_open_function() {
            self.tcx.error(self.site(), message);
        }
        self.halted = true;
        Err(Failed)
    }

    /// Emits a statement after which control does not go on.
    fn end<T>(&mut self, last: StmtKind) -> Flow<T> {
        self.b.push(last);
        Err(Stop::Jumped)
    }

    /// Runs `lower` on one more expression, unless the kernel is past its limits.
    fn counted<T>(&mut self, emit: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.expressions += 1;
        if self.halted {
            return Err(Failed);
        } else if self.expressions > MAX_EXPRESSIONS {
            return self.error(format!(
                "after inlining, a kernel has at most {MAX_EXPRESSIONS} expressions; \
                 call large functions from fewer places, such as one loop"
            ));
        } else if self.nesting > MAX_NESTING {
            return self.error(format!(
                "after inlining, expressions nest at most {MAX_NESTING} deep"
            ));
        }
        self.nesting += 1;
        let lowered = emit(self);
        self.nesting -= 1;
        self.reported(lowered)
    }

    /// Makes sure that a failure has an error, before a branch can take it for a jump and drop the code.
    fn reported<T>(&self, outcome: Flow<T>) -> Flow<T> {
        if matches!(outcome, Err(Failed)) && !self.tcx.has_errors() && !self.inlining.is_stale {
            let message = "Sarek cannot compile this; write it another way";
            match self.frames.iter().rfind(|frame| !frame.in_library) {
                Some(frame) => self.tcx.delay_error(frame.def, self.site(), message),
                None => self.tcx.error(self.site(), message),
            }
        }
        outcome
    }

    /// A type of the current function, for this call's generic arguments.
    fn monomorphize(&mut self, ty: &Ty) -> Ty {
        self.normalize(ty.subst(&self.frame().args))
    }

    fn type_of(&mut self, id: NodeId) -> Ty {
        self.monomorphize(&self.node(id).ty.clone())
    }

    /// The type, with the types that associated types and `impl Trait`s stand for.
    fn normalize(&mut self, ty: Ty) -> Ty {
        if !ty.mentions(&|head| matches!(head, Head::Projection(_) | Head::Opaque(_))) {
            return ty;
        }
        let tcx = self.tcx;
        let site = self.site();
        let normalize = |ty: &Ty| {
            let mut solver = Solver::concrete(tcx, site);
            let normal = solver.normalize(ty);
            if let Some(goal) = solver.finish().first() {
                tcx.error(site, solver.explain(&goal.pred, None));
            }
            solver.resolve(&normal)
        };
        self.concrete
            .entry(ty)
            .or_insert_with_key(normalize)
            .clone()
    }

    fn show(&self, ty: &Ty) -> String {
        ty.display(self.tcx, None)
    }

    fn scalar(&mut self, value: &Value) -> Flow<Operand> {
        match value.kind() {
            ValueKind::Scalar(operand) => Ok(*operand),
            _ => self.unreachable(),
        }
    }
}

fn location(site: Site) -> Location {
    Location {
        file: site.start.file().into(),
        line: site.start.start().line as u32,
    }
}
