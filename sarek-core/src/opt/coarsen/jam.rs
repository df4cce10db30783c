//! Builds the coarsened kernel: a fast path that runs the lanes in lockstep (unroll-and-jam), and a
//! slow path that runs them one after another.
//!
//! An affine value is computed for lane 0 alone, and another lane's is that plus a constant. A varying
//! value, a store and a check get a copy for each lane.

use super::Mapping;
use super::affine::Affine;
use super::shapes::{Guard, Shapes};
use crate::collections::{CollectVec, MapEach, SortedMap};
use crate::ids::IdMap;
use crate::ir::math::Math;
use crate::ir::{
    Axis, BinaryOp, Body, Builder, CompareOp, Const, Input, Kernel, Label, Local, LoopHints, Op,
    Operand, Scalar, Stmt, StmtKind, UnaryOp, Value, Variable, walk_mut,
};
use crate::transform::copy;

/// The kernel for a grid that is `factor` times smaller. Without a virtual grid, that is the lanes.
pub(super) fn build(shapes: &Shapes, factor: u32) -> Kernel {
    let template = shapes.template;
    let mut b = Builder::new(template.kernel.clone(), template.span);
    let own = b.input(Input::BlockId(Axis::X));
    let Some(grid) = &template.virtual_grid else {
        run_block(&mut b, shapes, own, StmtKind::Return);
        return b.kernel;
    };
    let launched = b.input(Input::GridDim(Axis::X));
    let rounded = b.add(launched, factor - 1);
    let working = b.div(rounded, factor);
    let is_idle = b.ge(own, working);
    b.when(is_idle, |b| b.push(StmtKind::Return));
    let blocks = grid.blocks(&mut b);
    let next = b.local(Scalar::U32, Some("block"));
    b.set(next, own);
    b.repeat(LoopHints::ROLLED, |b, done| {
        let current = b.get(next);
        let first = b.mul(current, shapes.scheme.lanes);
        let is_done = b.ge(first, blocks);
        b.break_if(is_done, done);
        b.block(|b, end| run_block(b, shapes, current, StmtKind::Break(end)));
        let after = b.add(current, working);
        b.set(next, after);
    });
    b.kernel
}

/// Appends the work of a thread in the hardware block `own`. The fast path ends with `exit`.
fn run_block(b: &mut Builder, shapes: &Shapes, own: Operand, exit: StmtKind) {
    let template = shapes.template;
    let lanes = shapes.scheme.lanes;
    let [block, thread] = first_ids(b, shapes, own);
    let mut values = template.kernel.values.map(|_| Vec::new());
    values[template.block] = vec![block];
    values[template.thread] = vec![thread];
    let copies = |(local, info): (Local, &Variable)| {
        let count = if shapes.local(local).is_some() {
            1
        } else {
            lanes
        };
        let copy = |_| {
            let copy = b.kernel.locals.push(info.clone());
            b.set(copy, Const::zero(info.ty));
            copy
        };
        (0..count).map(copy).collect_vec()
    };
    let locals = template.kernel.locals.iter().map(copies).collect();
    let mut jam = Jam {
        shapes,
        values,
        locals,
        labels: template.kernel.labels.side_table(None),
        slow_path: b.kernel.labels.push(Some("lockstep".into())),
        b,
    };
    let mut fast = jam.body(&template.body);
    let slow_path = jam.slow_path;
    fast.push(exit.at(b.span));
    b.push(StmtKind::Block(slow_path, fast));
    if shapes.guards.values().any(Option::is_some) {
        one_at_a_time(b, shapes, block, thread);
    }
}

/// The `block_id x` and `thread_id x` of lane 0.
fn first_ids(b: &mut Builder, shapes: &Shapes, block: Operand) -> [Operand; 2] {
    let lanes = shapes.scheme.lanes;
    let first_block = b.mul(block, lanes);
    let thread = b.input(Input::ThreadId(Axis::X));
    if shapes.scheme.mapping == Mapping::Strided {
        return [first_block, thread];
    }
    let per_block = b.kernel.signature.block[0] / lanes;
    let blocks_before = b.div(thread, per_block);
    let threads_before = b.binary(BinaryOp::Rem, thread, per_block);
    [
        b.add(first_block, blocks_before),
        b.mul(threads_before, lanes),
    ]
}

/// Appends a loop that runs the template itself for each lane.
fn one_at_a_time(b: &mut Builder, shapes: &Shapes, block: Operand, thread: Operand) {
    let template = shapes.template;
    let next = b.local(Scalar::U32, Some("lane"));
    b.set(next, 0u32);
    b.repeat(LoopHints::ROLLED, |b, done| {
        let lane = b.get(next);
        let is_done = b.ge(lane, shapes.scheme.lanes);
        b.break_if(is_done, done);
        let steps = match shapes.scheme.mapping {
            Mapping::Neighbours => [0u32.into(), lane],
            Mapping::Strided => [lane, 0u32.into()],
        };
        let ids = [(template.block, block), (template.thread, thread)];
        for ((id, first), step) in ids.into_iter().zip(steps) {
            b.push(StmtKind::Let(id, Op::Binary(BinaryOp::Add, first, step)));
        }
        for (local, info) in template.kernel.locals.iter() {
            b.set(local, Const::zero(info.ty));
        }
        b.kernel.body.extend_from_slice(&template.body);
        let after = b.add(lane, 1u32);
        b.set(next, after);
    });
}

struct Jam<'a> {
    b: &'a mut Builder,
    shapes: &'a Shapes<'a>,
    /// Lane 0 of each affine value of the template, and every lane of each varying one.
    values: IdMap<Value, Vec<Operand>>,
    /// The same for its locals.
    locals: IdMap<Local, Vec<Local>>,
    labels: IdMap<Label, Option<Label>>,
    /// The block that a failed guard leaves.
    slow_path: Label,
}

impl Jam<'_> {
    fn body(&mut self, body: &[Stmt]) -> Body {
        let span = self.b.span;
        self.b.open();
        for stmt in body {
            self.b.span = stmt.span;
            self.stmt(stmt);
        }
        self.b.span = span;
        self.b.close()
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let lanes = self.shapes.scheme.lanes as usize;
        let kind = match &stmt.kind {
            kind if self.shapes.is_serial(kind) => {
                return (0..lanes).for_each(|lane| self.serial(stmt, lane));
            }
            StmtKind::Let(value, op) => return self.define(*value, *op),
            StmtKind::Set(local, operand) => {
                for (lane, local) in self.locals[*local].clone().into_iter().enumerate() {
                    let operand = self.lane(*operand, lane);
                    self.b.set(local, operand);
                }
                return;
            }
            StmtKind::If(test, then, otherwise) => {
                StmtKind::If(self.lane(*test, 0), self.body(then), self.body(otherwise))
            }
            StmtKind::Block(label, inner) => StmtKind::Block(self.label(*label), self.body(inner)),
            StmtKind::Loop(label, hints, inner) => {
                StmtKind::Loop(self.label(*label), *hints, self.body(inner))
            }
            StmtKind::Break(label) => StmtKind::Break(self.label(*label)),
            kind => {
                let is_shared =
                    matches!(*kind, StmtKind::Check(test, ..) if self.shapes.is_uniform(test));
                for lane in 0..if is_shared { 1 } else { lanes } {
                    let mut kind = kind.clone();
                    kind.for_each_operand_mut(|operand| *operand = self.lane(*operand, lane));
                    self.b.push(kind);
                }
                return;
            }
        };
        self.b.push(kind);
    }

    fn label(&mut self, label: Label) -> Label {
        let labels = &mut self.b.kernel.labels;
        *self.labels[label].get_or_insert_with(|| labels.push(labels[label].clone()))
    }

    /// One lane of an operand of the template.
    fn lane(&mut self, operand: Operand, lane: usize) -> Operand {
        let Operand::Value(value) = operand else {
            return operand;
        };
        match self.shapes.get(operand) {
            Some(shape) => self.plus(self.values[value][0], shape.offsets[lane]),
            None => self.values[value][lane],
        }
    }

    fn plus(&mut self, base: Operand, offset: i64) -> Operand {
        if offset == 0 {
            return base;
        }
        let offset = Const::new(self.b.ty(base), offset as u64);
        self.b.add(base, offset)
    }

    fn define(&mut self, value: Value, op: Op) {
        let guard = self.shapes.guards[value];
        if let Some(guard) = guard {
            self.guard(guard, op);
        }
        let count = match self.shapes.get(value.into()) {
            Some(_) => 1,
            None => self.shapes.scheme.lanes as usize,
        };
        for lane in 0..count {
            let mut op = match (op, guard) {
                (Op::Get(local), _) => Op::Get(self.locals[local][lane]),
                (_, Some(Guard::Picks(operand))) => Op::Cast(operand),
                _ => op,
            };
            op.for_each_operand_mut(|operand| *operand = self.lane(*operand, lane));
            let values = &mut self.b.kernel.values;
            let own = values.push(values[value].clone());
            self.b.push(StmtKind::Let(own, op));
            self.values[value].push(own.into());
        }
    }

    /// Appends one lane's copy of a serial statement.
    fn serial(&mut self, stmt: &Stmt, lane: usize) {
        let mut own = copy(&mut self.b.kernel, std::slice::from_ref(stmt));
        let mut locals = SortedMap::new();
        walk_mut(&mut own, &mut |inner| {
            inner.kind.for_each_operand_mut(|operand| {
                // The copy's own values are newer than the template's.
                if operand
                    .value()
                    .is_some_and(|it| self.values.get(it).is_some())
                {
                    *operand = self.lane(*operand, lane);
                }
            });
            if let StmtKind::Let(_, Op::Get(local)) | StmtKind::Set(local, _) = &mut inner.kind {
                *local = *locals.get_or_insert_with(*local, || self.lane_local(*local, lane));
            }
        });
        self.b.kernel.body.append(&mut own);
    }

    /// A local that holds one lane of `local`. A serial statement sets only varying locals, so a copy
    /// can stand for an affine one.
    fn lane_local(&mut self, local: Local, lane: usize) -> Local {
        let Some(shape) = self.shapes.local(local) else {
            return self.locals[local][lane];
        };
        let first = self.b.get(self.locals[local][0]);
        let own = self.plus(first, shape.offsets[lane]);
        let copy = self.b.local(self.b.ty(own), None);
        self.b.set(copy, own);
        copy
    }

    /// Leaves the fast path unless `test` holds.
    fn require(&mut self, test: Operand) {
        let fails = self.b.unary(UnaryOp::Not, test);
        self.b.break_if(fails, self.slow_path);
    }

    fn shape(&self, operand: Operand) -> Affine {
        self.shapes
            .get(operand)
            .expect("a guard's operand is affine")
    }

    /// The least and the greatest lane of an affine operand. The fast path is left if they have wrapped.
    fn extremes(&mut self, operand: Operand) -> [Operand; 2] {
        let shape = self.shape(operand);
        let first = self.lane(operand, 0);
        let [least, most] = shape.extremes().map_each(|offset| self.plus(first, offset));
        if shape.window(self.b.ty(first)).is_none() {
            let is_ordered = self.b.le(least, most);
            self.require(is_ordered);
        }
        [least, most]
    }

    fn guard(&mut self, guard: Guard, op: Op) {
        let test = match (guard, op) {
            (Guard::NoWrap, _) => return op.for_each_operand(|a| _ = self.extremes(a)),
            (Guard::NotNegative, Op::Binary(_, dividend, _)) => {
                let first = self.lane(dividend, 0);
                self.b.ge(first, Const::zero(self.b.ty(first)))
            }
            (Guard::Agree, Op::Compare(op, a, bound)) if self.shapes.is_uniform(bound) => {
                self.agree(op, a, bound)
            }
            (Guard::Agree, Op::Compare(op, bound, a)) => self.agree(op.swapped(), a, bound),
            (Guard::Picks(picked), Op::Select(test, then, _)) => {
                let test = self.lane(test, 0);
                self.b.equal(test, picked == then)
            }
            (Guard::Picks(picked), Op::Binary(op, a, b)) => {
                let [least, most] = self.extremes(picked);
                let bound = self.lane(if picked == a { b } else { a }, 0);
                match op {
                    BinaryOp::Min => self.b.le(most, bound),
                    _ => self.b.ge(least, bound),
                }
            }
            _ => unreachable!("the analysis gives {op:?} no {guard:?}"),
        };
        self.require(test);
    }

    /// Whether `a op bound` has one result for everything from the least lane to the greatest.
    fn agree(&mut self, op: CompareOp, a: Operand, bound: Operand) -> Operand {
        let [least, most] = self.extremes(a);
        let bound = self.lane(bound, 0);
        let (below, above) = match op {
            CompareOp::Lt | CompareOp::Ge => (CompareOp::Lt, CompareOp::Ge),
            CompareOp::Le | CompareOp::Gt => (CompareOp::Le, CompareOp::Gt),
            CompareOp::Eq | CompareOp::Ne => (CompareOp::Lt, CompareOp::Gt),
        };
        let all_below = self.b.compare(below, most, bound);
        let all_above = self.b.compare(above, least, bound);
        self.b.or(all_below, all_above)
    }
}
