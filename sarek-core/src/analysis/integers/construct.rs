//! Builds the [`Ssa`] view in one walk. Control flow is structured, so a phi is needed exactly
//! where the edges into a merge disagree on a local, and for each local that a loop sets.

use super::is_small;
use super::ssa::{Cause, Comparison, Definition, Merge, MergeId, Phi, Point, PointInfo, Ssa, Step};
use crate::analysis::assignments;
use crate::collections::{CollectVec, SortedMap, SortedSet};
use crate::ids::{Id, IdMap};
use crate::ir::{
    Address, BinaryOp, CompareOp, Const, Kernel, Label, Local, Op, Operand, Scalar, Span, Stmt,
    StmtKind, UnaryOp, Value,
};

/// How many operations of one condition are taken apart, and how many comparisons it may give.
const MAX_PARTS: usize = 32;

/// A way into a merge, with the locals that have been set since its statement started.
struct Edge {
    point: Point,
    locals: SortedMap<Local, Operand>,
}

struct Constructor<'k> {
    kernel: &'k Kernel,
    ssa: Ssa,
    point: Point,
    span: Span,
    /// How many loops are around the current statement.
    loops: u32,
    held: IdMap<Local, Operand>,
    /// Each assignment on the way here, with what the local held before.
    trail: Vec<(Local, Operand)>,
    /// For each label, the trail's length where its statement starts, and the breaks so far.
    exits: IdMap<Label, (usize, Vec<Edge>)>,
}

impl Ssa {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let mut values = Vec::with_capacity(kernel.values.len());
        for value in kernel.values.values() {
            values.push(undefined(Value::new(values.len()), value.ty));
        }
        let mut this = Constructor {
            kernel,
            ssa: Self {
                declared: values.len(),
                values: values.into(),
                points: IdMap::default(),
                merges: IdMap::default(),
                steps: Vec::new(),
                heads: kernel.labels.side_table(None),
                sums: Default::default(),
            },
            point: Point::new(0),
            span: Span::new(0),
            loops: 0,
            held: kernel.locals.map(|local| Const::zero(local.ty).into()),
            trail: Vec::new(),
            exits: kernel.labels.map(|_| (0, Vec::new())),
        };
        this.assume(Cause::Branch, Vec::new());
        this.list(&kernel.body);
        this.ssa.number_points();
        this.ssa.drop_unread_phis();
        this.ssa
    }

    /// A point's parent comes before it, so one pass sizes the subtrees and one places them.
    fn number_points(&mut self) {
        let mut sizes = self.points.side_table(1);
        for index in (1..self.points.len()).rev() {
            let point = Point::new(index);
            sizes[self.points[point].parent] += sizes[point];
        }
        let mut free = self.points.side_table(0);
        for point in self.points.ids() {
            let parent = self.points[point].parent;
            let start = free[parent];
            free[parent] += sizes[point];
            free[point] = start + 1;
            self.points[point].subtree = start..start + sizes[point];
        }
    }

    fn drop_unread_phis(&mut self) {
        let mut is_read = self.values.side_table(false);
        let mut pending = Vec::new();
        for definition in self.values.values() {
            if definition.held.is_some() || matches!(definition.op, Some(Op::Select(..))) {
                pending.push(definition.root);
            }
        }
        while let Some(operand) = pending.pop() {
            if let Some((_, phi)) = self.phi(operand)
                && !std::mem::replace(&mut is_read[phi.value], true)
            {
                pending.extend(&phi.inputs);
            }
        }
        for merge in self.merges.values_mut() {
            merge.phis.retain(|phi| is_read[phi.value]);
        }
    }

    /// The comparisons of integers that follow from `test` being `holds`.
    fn implied(&self, test: Operand, holds: bool) -> Vec<Comparison> {
        let mut pending = vec![(test, holds)];
        let mut found = Vec::new();
        for _ in 0..MAX_PARTS {
            let Some((test, holds)) = pending.pop() else {
                break;
            };
            match (self.op(self.root(test)), holds) {
                (Some(Op::Unary(UnaryOp::Not, inner)), _) => pending.push((inner, !holds)),
                (Some(Op::Binary(BinaryOp::And, a, b)), true)
                | (Some(Op::Binary(BinaryOp::Or, a, b)), false) => {
                    pending.extend([(b, holds), (a, holds)]);
                }
                (Some(Op::Compare(op, a, b)), _) if self.ty(a).is_int() => {
                    found.push(Comparison(if holds { op } else { op.negated() }, a, b));
                }
                (None, _) => {
                    let input = self.only_edge(test, holds, &mut found);
                    pending.extend(input.map(|input| (input, holds)));
                }
                _ => {}
            }
        }
        found
    }

    /// If only one edge can make a phi `holds`, as after a short-circuiting `&&`, adds what is
    /// known on that edge to `found` and gives the edge's input.
    fn only_edge(
        &self,
        test: Operand,
        holds: bool,
        found: &mut Vec<Comparison>,
    ) -> Option<Operand> {
        let (merge, phi) = self.phi(test).filter(|(merge, _)| !merge.is_loop)?;
        let mut edges = (0..phi.inputs.len()).filter(|at| phi.inputs[*at] != (!holds).into());
        let (Some(at), None) = (edges.next(), edges.next()) else {
            return None;
        };
        let start = found.len();
        let mut point = merge.edges[at];
        while point != merge.point && found.len() < MAX_PARTS {
            let info = &self.points[point];
            if info.cause == Cause::Branch {
                found.extend(info.comparisons.iter().rev());
            }
            point = info.parent;
        }
        found[start..].reverse();
        Some(phi.inputs[at])
    }
}

fn undefined(value: Value, ty: Scalar) -> Definition {
    Definition {
        ty,
        op: None,
        held: None,
        root: value.into(),
        merge: None,
        point: Point::new(0),
        span: Span::new(0),
        scope: (0, 0),
    }
}

impl Constructor<'_> {
    /// Returns whether the list ends without a jump.
    fn list(&mut self, body: &[Stmt]) -> bool {
        let mut goes_on = true;
        for stmt in body {
            self.span = stmt.span;
            goes_on = self.stmt(&stmt.kind);
        }
        let end = self.ssa.steps.len();
        for stmt in body {
            for value in stmt.kind.defined() {
                self.ssa.values[*value].scope.1 = end;
            }
        }
        goes_on
    }

    fn stmt(&mut self, stmt: &StmtKind) -> bool {
        match stmt {
            StmtKind::Let(value, op) => self.define(*value, *op),
            StmtKind::LoadWide(..) | StmtKind::Assembly(_) => {
                stmt.defined().iter().for_each(|value| self.place(*value))
            }
            StmtKind::Set(local, value) if !self.ssa.ty(*value).is_float() => {
                self.set(*local, *value)
            }
            StmtKind::Store(at, _) => self.access(at),
            StmtKind::Check(test, ..) => {
                let after = Point::new(self.ssa.points.len());
                self.ssa.steps.push(Step::Check(*test, after));
                self.assume(Cause::Check, self.ssa.implied(*test, true));
            }
            StmtKind::If(test, then, otherwise) => {
                let (entry, mark) = (self.point, self.trail.len());
                let mut edges = Vec::new();
                for (arm, holds) in [(then, true), (otherwise, false)] {
                    self.assume(Cause::Branch, self.ssa.implied(*test, holds));
                    if self.list(arm) {
                        edges.push(self.edge(mark));
                    }
                    self.undo(entry, mark);
                }
                return self.join(edges);
            }
            StmtKind::Block(label, body) | StmtKind::Loop(label, _, body) => {
                let (entry, mark) = (self.point, self.trail.len());
                self.exits[*label].0 = mark;
                if matches!(stmt, StmtKind::Loop(..)) {
                    self.loops += 1;
                    self.repeat(*label, body);
                    self.loops -= 1;
                } else if self.list(body) {
                    self.leave(*label);
                }
                self.undo(entry, mark);
                let edges = std::mem::take(&mut self.exits[*label].1);
                return self.join(edges);
            }
            StmtKind::Break(label) => self.leave(*label),
            _ => {}
        }
        !stmt.is_jump()
    }

    fn place(&mut self, value: Value) {
        let definition = &mut self.ssa.values[value];
        definition.point = self.point;
        definition.span = self.span;
        definition.scope.0 = self.ssa.steps.len();
        if !definition.ty.is_float() {
            self.ssa.steps.push(Step::Define(value));
        }
    }

    fn define(&mut self, value: Value, op: Op) {
        let ty = self.ssa.values[value].ty;
        self.ssa.values[value].op = Some(op);
        match op {
            Op::Get(local) if !ty.is_float() => {
                self.ssa.values[value].held = Some(self.held[local]);
                self.ssa.values[value].root = self.ssa.root(self.held[local]);
            }
            Op::Select(test, a, b) if ty.is_int() => {
                let entry = self.point;
                let mut edges = Vec::new();
                for holds in [true, false] {
                    self.assume(Cause::Branch, self.ssa.implied(test, holds));
                    edges.push(std::mem::replace(&mut self.point, entry));
                }
                let merge = self.merge(edges, false);
                self.ssa.values[value].merge = Some(merge);
                self.ssa.merges[merge].phis.push(Phi {
                    value,
                    local: None,
                    inputs: vec![a, b],
                });
            }
            _ => {}
        }
        self.place(value);
        if let Op::Load(at) = &op {
            self.access(at);
        }
    }

    fn access(&mut self, at: &Address) {
        if at.index.value().is_some()
            && self.ssa.ty(at.index) == Scalar::U64
            && is_small(self.kernel, at.memory, at.ty.size())
        {
            let in_bounds = Comparison(CompareOp::Lt, at.index, (1u64 << 31).into());
            self.assume(Cause::Access, vec![in_bounds]);
        }
    }

    fn assume(&mut self, cause: Cause, comparisons: Vec<Comparison>) {
        self.point = self.ssa.points.push(PointInfo {
            parent: self.point,
            cause,
            is_in_loop: self.loops > 0,
            comparisons,
            subtree: 0..0,
        });
        self.ssa.steps.push(Step::Assume(self.point));
    }

    fn set(&mut self, local: Local, value: Operand) {
        let before = std::mem::replace(&mut self.held[local], value);
        self.trail.push((local, before));
    }

    fn undo(&mut self, point: Point, mark: usize) {
        self.point = point;
        while self.trail.len() > mark
            && let Some((local, before)) = self.trail.pop()
        {
            self.held[local] = before;
        }
    }

    fn edge(&self, mark: usize) -> Edge {
        let mut locals = SortedMap::new();
        for &(local, _) in &self.trail[mark..] {
            locals.insert(local, self.held[local]);
        }
        let point = self.point;
        Edge { point, locals }
    }

    fn leave(&mut self, label: Label) {
        let edge = self.edge(self.exits[label].0);
        self.exits[label].1.push(edge);
    }

    fn merge(&mut self, edges: Vec<Point>, is_loop: bool) -> MergeId {
        let position = self.ssa.steps.len();
        self.ssa.merges.push(Merge {
            edges,
            point: self.point,
            phis: Vec::new(),
            steps: position..position,
            inner_points: self.point..self.point,
            is_loop,
        })
    }

    fn add_phi(&mut self, merge: MergeId, local: Local, inputs: Vec<Operand>) {
        let value = Value::new(self.ssa.values.len());
        self.ssa.values.push(Definition {
            merge: Some(merge),
            point: self.point,
            span: self.span,
            scope: (self.ssa.merges[merge].steps.start, 0),
            ..undefined(value, self.kernel.locals[local].ty)
        });
        self.set(local, value.into());
        self.ssa.merges[merge].phis.push(Phi {
            value,
            local: Some(local),
            inputs,
        });
    }

    /// Goes on from where these edges meet, and says whether there is any.
    fn join(&mut self, edges: Vec<Edge>) -> bool {
        let Some(first) = edges.first() else {
            return false;
        };
        self.point = first.point;
        let mut changed = SortedSet::new();
        for edge in &edges {
            // The nearest common ancestor. An ancestor is the lesser point.
            let mut other = edge.point;
            while self.point != other {
                let later = self.point.max(other);
                other = self.point.min(other);
                self.point = self.ssa.points[later].parent;
            }
            changed.extend(edge.locals.keys().copied());
        }
        if changed.is_empty() {
            return true;
        }
        let merge = self.merge(edges.iter().map(|edge| edge.point).collect_vec(), false);
        self.ssa.steps.push(Step::Merge(merge));
        for &local in changed.iter() {
            let input = |edge: &Edge| *edge.locals.get(&local).unwrap_or(&self.held[local]);
            let inputs = edges.iter().map(input).collect_vec();
            if inputs.iter().all(|input| *input == inputs[0]) {
                self.set(local, inputs[0]);
            } else {
                self.add_phi(merge, local, inputs);
            }
        }
        true
    }

    fn repeat(&mut self, label: Label, body: &[Stmt]) {
        let entry = self.point;
        self.assume(Cause::Branch, Vec::new());
        let head = self.merge(vec![entry], true);
        self.ssa.heads[label] = Some(head);
        self.ssa.steps.push(Step::Merge(head));
        for &local in assignments(body).keys() {
            if !self.kernel.locals[local].ty.is_float() {
                self.add_phi(head, local, vec![self.held[local]]);
            }
        }
        if self.list(body) {
            let merge = &mut self.ssa.merges[head];
            merge.edges.push(self.point);
            for phi in &mut merge.phis {
                phi.inputs.extend(phi.local.map(|local| self.held[local]));
            }
        }
        self.ssa.steps.push(Step::Repeat(head));
        self.ssa.merges[head].steps.end = self.ssa.steps.len();
        self.ssa.merges[head].inner_points.end = Point::new(self.ssa.points.len());
    }
}
