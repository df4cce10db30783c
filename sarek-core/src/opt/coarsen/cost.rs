//! Estimates what a scheme gains, in a multiprocessor's cycles for 32 logical threads.
//!
//! Four things can bound a kernel: starting threads and waiting for their first loads, issuing
//! instructions, the load-store unit, and DRAM. Coarsening divides the first by the number of lanes,
//! and shares part of the second. It raises the third where neighbouring lanes' accesses do not merge,
//! since each access of a warp then spreads over more cache lines. The estimate is the 3-norm of the four,
//! a maximum with soft corners. The constants are those of an H200.

use super::Mapping;
use super::affine::Affine;
use super::forms::{Form, Forms};
use super::shapes::Shapes;
use crate::collections::{SortedMap, SortedSet};
use crate::ids::Id;
use crate::ir::{
    Address, BinaryOp, Kernel, Local, Memory, Op, Operand, Scalar, Space, Stmt, StmtKind, UnaryOp,
    Value, size,
};
use crate::layout::{GridUse, Layout};
use crate::transform::pack::MAX_BYTES;

const WARP: f64 = 32.0;

/// Cycles between two blocks' starts on a multiprocessor.
const BLOCK_START: f64 = 180.0;

/// A load's latency, divided by the warps that a multiprocessor holds.
const LATENCY: f64 = 20.0;

const INSTRUCTIONS_PER_CYCLE: f64 = 4.0;
const DRAM_BYTES_PER_CYCLE: f64 = 20.0;
const LOADED_BYTES_PER_CYCLE: f64 = 128.0;

/// A store also takes the time of the bytes that it skips, up to 64 for each thread.
const STORED_BYTES_PER_CYCLE: f64 = 24.0;

/// The least that one access of a warp takes.
const MIN_ACCESS: f64 = 2.0;

/// What each lane costs in registers and in a longer tail of the grid, as a share of the time.
const LANE_PENALTY: f64 = 0.005;

/// How much dearer scattered accesses become when more of them are in flight.
const SCATTER_PENALTY: f64 = 1.1;

/// The iterations that a loop is taken to make.
const ITERATIONS: f64 = 32.0;

/// The most statements in all the lanes together.
const MAX_STATEMENTS: usize = 4000;

/// The most 32-bit registers that the lanes' values take across a loop's iterations.
const MAX_CARRIED_WORDS: u64 = 80;

/// The registers of a whole block that such values may take: three quarters of all.
const MAX_BLOCK_WORDS: u64 = 48 << 10;

/// The time with this scheme divided by the time without, or `None` if the scheme is ruled out.
pub(super) fn relative_time(shapes: &Shapes, forms: &Forms) -> Option<f64> {
    let template = shapes.template;
    let mut model = Model {
        shapes,
        kernel: &template.kernel,
        forms,
        plain: Work::default(),
        coarse: Work::default(),
        runs: SortedMap::new(),
        streams: SortedMap::new(),
        carried: SortedSet::new(),
        live_in: SortedSet::new(),
        statements: 0,
        has_serial_loads: false,
    };
    let top = Place {
        weight: 1.0,
        is_serial: false,
        innermost_loop: None,
        depth: 0,
    };
    model.list(&template.body, top)?;
    model.finish()
}

/// Work for 32 logical threads.
#[derive(Clone, Copy, Default)]
struct Work {
    instructions: f64,
    access_cycles: f64,
}

#[derive(Clone, Copy)]
struct Place {
    /// How often a statement here runs.
    weight: f64,
    is_serial: bool,
    innermost_loop: Option<usize>,
    /// How many loops enclose the place.
    depth: u32,
}

/// What the accesses that may merge have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RunKey {
    memory: Memory,
    ty: Scalar,
    stores: bool,
    terms: u64,
    innermost_loop: Option<usize>,
}

/// Accesses at constant distances from one base.
struct Run {
    weight: f64,
    /// The shape and the form of the first access's index.
    first: (Affine, Form),
    constants: SortedSet<i64>,
}

struct Model<'a> {
    shapes: &'a Shapes<'a>,
    kernel: &'a Kernel,
    forms: &'a Forms,
    plain: Work,
    coarse: Work,
    runs: SortedMap<RunKey, Run>,
    /// The bytes that a logical thread reads from each memory's DRAM, and that it writes.
    streams: SortedMap<(Memory, bool), f64>,
    /// The varying locals that a lockstep loop sets.
    carried: SortedSet<Local>,
    /// The varying values that such a loop reads from before it.
    live_in: SortedSet<Value>,
    statements: usize,
    has_serial_loads: bool,
}

impl Model<'_> {
    fn lanes(&self) -> f64 {
        self.shapes.scheme.lanes.into()
    }

    /// How many times further apart the accesses of a warp's threads are than they were.
    fn spread(&self) -> f64 {
        match self.shapes.scheme.mapping {
            Mapping::Neighbours => self.lanes(),
            Mapping::Strided => 1.0,
        }
    }

    fn list(&mut self, body: &[Stmt], place: Place) -> Option<()> {
        for stmt in body {
            let kind = &stmt.kind;
            let is_shared = match *kind {
                StmtKind::Let(value, _) => self.shapes.get(value.into()).is_some(),
                StmtKind::Check(test, ..) | StmtKind::If(test, ..) => self.shapes.is_uniform(test),
                _ => kind.is_jump(),
            };
            let copies = if is_shared && !place.is_serial {
                1
            } else {
                self.shapes.scheme.lanes
            };
            let instructions = place.weight * instructions(self.kernel, kind);
            self.plain.instructions += instructions;
            self.coarse.instructions += instructions * f64::from(copies) / self.lanes();
            self.statements += copies as usize;
            if let Some(at) = kind.address() {
                self.access(kind, at, place)?;
            }
            if place.depth > 0 && !place.is_serial {
                kind.for_each_operand(|operand| {
                    if self.shapes.get(operand).is_none() && self.forms.get(operand).depth == 0 {
                        self.live_in.extend(operand.value());
                    }
                });
            }
            let mut inner = place;
            inner.is_serial |= self.shapes.is_serial(kind);
            match *kind {
                StmtKind::Set(local, _) if place.depth > 0 && !place.is_serial => {
                    let is_varying = self.shapes.local(local).is_none();
                    self.carried.extend(is_varying.then_some(local));
                }
                StmtKind::If(..) if inner.is_serial => inner.weight /= 2.0,
                StmtKind::Loop(label, ..) => {
                    inner.innermost_loop = Some(label.index());
                    inner.depth += 1;
                    // Under a varying test, a loop is most often a function's rare case.
                    if !place.is_serial || place.weight >= 1.0 {
                        inner.weight *= ITERATIONS;
                    }
                }
                _ => {}
            }
            kind.bodies().try_for_each(|body| self.list(body, inner))?;
        }
        Some(())
    }

    fn access(&mut self, stmt: &StmtKind, at: &Address, place: Place) -> Option<()> {
        if !matches!(self.kernel.memories[at.memory].space, Space::Buffer { .. }) {
            return Some(());
        }
        let stores = !matches!(stmt, StmtKind::Let(_, Op::Load(_)));
        let shape = self.shapes.get(at.index).filter(|_| !place.is_serial);
        let form = self.forms.get(at.index);
        let size = f64::from(at.ty.size());
        if form.step > 0.0 {
            // A thread that reads the same scalars again needs its share of the cache.
            if form.moves_in.trailing_ones() < place.depth {
                return None;
            }
            self.streams
                .insert((at.memory, stores), size * form.step.min(1.0));
        }
        let is_plain = !stores || matches!(stmt, StmtKind::Store(..));
        if let Some(shape) = shape.filter(|_| is_plain) {
            let key = RunKey {
                memory: at.memory,
                ty: at.ty,
                stores,
                terms: form.terms,
                innermost_loop: place.innermost_loop,
            };
            let run = self.runs.get_or_insert_with(key, || Run {
                weight: place.weight,
                first: (shape, form),
                constants: SortedSet::new(),
            });
            run.constants.insert((form.constant as i32).into());
            return Some(());
        }
        // A loop that walks memory on its own needs its threads.
        if place.depth > 0 {
            return None;
        }
        self.has_serial_loads |= place.is_serial && !stores;
        let stride = size * form.step;
        self.plain.access_cycles += access_cycles(stride, stores);
        self.coarse.access_cycles +=
            SCATTER_PENALTY * access_cycles(stride * self.spread(), stores);
        Some(())
    }

    /// Adds a run's accesses, as the vectoriser will merge them.
    fn add_run(&mut self, key: RunKey, run: &Run) {
        let (shape, form) = run.first;
        let lanes = self.shapes.scheme.lanes as usize;
        let size = key.ty.size();
        let is_strided = self.shapes.scheme.mapping == Mapping::Strided;
        let stride = form.step * f64::from(size);
        let start = shape.low.value as i64 - i64::from(form.constant as i32);
        let scalars = |lanes: usize| {
            let mut all = SortedSet::new();
            for constant in run.constants.iter() {
                all.extend(
                    shape.offsets[..lanes]
                        .iter()
                        .map(|offset| start + constant + offset),
                );
            }
            all
        };
        let layout = Layout::new(&self.kernel.signature, GridUse::default());
        let binding = layout.binding_of(&self.kernel.memories[key.memory].space);
        let is_aligned = binding.is_some_and(|binding| self.kernel.is_aligned_view(binding));
        let alignment = if is_aligned { 1 << shape.low.count } else { 1 };
        let own_alignment = if is_strided {
            alignment
        } else {
            alignment.min(1 << shape.offsets[1].trailing_zeros().min(8))
        };
        let plain = count_accesses(&scalars(1), own_alignment, size);
        let coarse = count_accesses(&scalars(lanes), alignment, size) / self.lanes();
        let unmerged = run.constants.iter().count() as f64;
        self.plain.access_cycles += run.weight * plain * access_cycles(stride, key.stores);
        self.coarse.access_cycles +=
            run.weight * coarse * access_cycles(stride * self.spread(), key.stores);
        self.plain.instructions += run.weight * plain;
        self.coarse.instructions += run.weight * coarse;
        if let Some(bytes) = self.streams.get_mut(&(key.memory, key.stores)) {
            *bytes = bytes.max(stride.min(unmerged * f64::from(size)));
        }
    }

    fn finish(mut self) -> Option<f64> {
        let locals = self
            .carried
            .iter()
            .map(|local| self.kernel.locals[*local].ty);
        let values = self
            .live_in
            .iter()
            .map(|value| self.kernel.values[*value].ty);
        let carried: u32 = locals.chain(values).map(|ty| ty.size().div_ceil(4)).sum();
        let statements = self.statements + size(&self.shapes.template.body);
        let most = MAX_CARRIED_WORDS.min(MAX_BLOCK_WORDS / self.kernel.signature.block_size());
        if u64::from(carried * self.shapes.scheme.lanes) > most || statements > MAX_STATEMENTS {
            return None;
        }
        for (key, run) in std::mem::take(&mut self.runs) {
            self.add_run(key, &run);
        }
        // A warp takes the slow path if any of its threads does.
        let threads_apart = match self.shapes.scheme.mapping {
            Mapping::Neighbours => WARP.min(self.kernel.signature.block[0].into()),
            Mapping::Strided => 1.0,
        };
        let slow = (threads_apart * self.shapes.slow_share).min(1.0);
        self.coarse.instructions += slow * self.plain.instructions;
        self.coarse.access_cycles += slow * self.plain.access_cycles;

        let block_start = BLOCK_START * WARP / self.kernel.signature.block_size() as f64;
        let waits = if self.has_serial_loads {
            0.75
        } else {
            1.0 / self.lanes() + slow / 2.0
        };
        let dram = self.streams.values().sum::<f64>() * WARP / DRAM_BYTES_PER_CYCLE;
        let time = |start: f64, work: Work| {
            let issue = work.instructions / INSTRUCTIONS_PER_CYCLE;
            (start.powi(3) + issue.powi(3) + work.access_cycles.powi(3) + dram.powi(3)).cbrt()
        };
        let plain = time(block_start.max(LATENCY), self.plain);
        let coarse = time(
            (block_start / self.lanes()).max(LATENCY * waits),
            self.coarse,
        );
        Some(coarse * (1.0 + LANE_PENALTY * (self.lanes() - 1.0)) / plain)
    }
}

/// The cycles of one access by a warp whose threads are `stride` bytes apart.
fn access_cycles(stride: f64, stores: bool) -> f64 {
    let cycles = if stores {
        WARP * stride.min(64.0) / STORED_BYTES_PER_CYCLE
    } else {
        WARP * stride.min(128.0) / LOADED_BYTES_PER_CYCLE
    };
    cycles.max(MIN_ACCESS)
}

/// How many accesses cover `scalars`, which count from a multiple of `alignment` scalars.
fn count_accesses(scalars: &SortedSet<i64>, alignment: u32, size: u32) -> f64 {
    let widest = i64::from(alignment.min(MAX_BYTES / size));
    let mut accesses = 0.0;
    let mut covered = i64::MIN;
    for &first in scalars.iter() {
        if first < covered {
            continue;
        }
        let merges = |len: i64| {
            len * i64::from(size) >= 4
                && first % len == 0
                && (first..first + len).all(|scalar| scalars.contains(&scalar))
        };
        let len = [16, 8, 4, 2]
            .into_iter()
            .find(|len| *len <= widest && merges(*len));
        covered = first + len.unwrap_or(1);
        accesses += 1.0;
    }
    accesses
}

/// Roughly the instructions of one statement, without its access to memory.
fn instructions(kernel: &Kernel, stmt: &StmtKind) -> f64 {
    let StmtKind::Let(value, op) = *stmt else {
        return match stmt {
            StmtKind::If(..) | StmtKind::Check(..) => 1.0,
            _ => 0.0,
        };
    };
    let ty = kernel.values[value].ty;
    let words = f64::from(ty.size().div_ceil(4));
    match op {
        Op::Get(_) | Op::Input(_) | Op::Bitcast(_) => 0.0,
        Op::Cast(a) if ty.is_int() && kernel.ty(a).is_int() => 0.0,
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, _, Operand::Const(_)) if ty.is_int() => {
            3.0 * words
        }
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) | Op::Unary(UnaryOp::Sqrt, _) => 16.0 * words,
        _ => words,
    }
}
