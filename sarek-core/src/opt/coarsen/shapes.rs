//! Divergence analysis over the lanes of one hardware thread, as in whole-function vectorisation.
//!
//! Each value is [`Affine`] or *varying*. An `if` on a varying test is *serial*: each lane runs its own
//! copy in turn. So is a block or a loop that a serial statement breaks out of. Everything else runs in
//! lockstep. A local has one shape in the whole kernel, which is found by iterating to a fixed point.
//!
//! Where lanes rarely disagree, as on `i < n`, the analysis speculates that they agree, and records a
//! [`Guard`] that leaves the fast path when they do not. The slow path starts again from the top, so a
//! guard is allowed only where the thread cannot have had an effect yet.

use super::affine::{Affine, LowBits, offsets};
use super::forms::TYPICAL_EXTENT;
use super::locals::read_before_set;
use super::roles::{EXIT, INDEX};
use super::template::Template;
use super::{Mapping, Scheme};
use crate::ids::IdMap;
use crate::ir::{
    BinaryOp, CompareOp, Const, Label, Local, Op, Operand, Scalar, Stmt, StmtKind, UnaryOp, Value,
    contains, walk,
};

/// The analysis speculates on a bound only if the value sweeps this many times its lanes' span.
const MIN_PERIODS: u64 = 8;

/// A constant up to this is taken for a lower border, and any other bound for an upper one.
const MAX_BORDER: i128 = 16;

/// What the fast path must test for a value to have its shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Guard {
    /// The lanes of the operation's operands have not wrapped around their type.
    NoWrap,
    /// The dividend is not negative.
    NotNegative,
    /// All lanes of a comparison with a uniform bound give the same result.
    Agree,
    /// In all lanes, a selection, minimum or maximum gives this operand.
    Picks(Operand),
}

pub(super) struct Shapes<'a> {
    pub template: &'a Template,
    pub scheme: Scheme,
    /// `None` for a varying value.
    values: IdMap<Value, Option<Affine>>,
    /// The outer `None` is for a local that has no value yet.
    locals: IdMap<Local, Option<Option<Affine>>>,
    pub guards: IdMap<Value, Option<Guard>>,
    /// The operation of each value that is computed in lockstep.
    pub ops: IdMap<Value, Option<Op>>,
    /// The greatest share of a row's threads that one guard sends to the slow path.
    pub slow_share: f64,
    is_serial: IdMap<Label, bool>,
    is_in_loop: IdMap<Value, bool>,
    loop_depth: u32,
    has_had_effect: bool,
    changed: bool,
}

impl<'a> Shapes<'a> {
    /// `row_blocks` is roughly the grid's size along x.
    pub fn of(template: &'a Template, scheme: Scheme, row_blocks: u32) -> Self {
        let kernel = &template.kernel;
        let mut this = Self {
            template,
            scheme,
            values: kernel.values.side_table(None),
            locals: kernel.locals.side_table(None),
            guards: kernel.values.side_table(None),
            ops: kernel.values.side_table(None),
            slow_share: 0.0,
            is_serial: kernel.labels.side_table(false),
            is_in_loop: kernel.values.side_table(false),
            loop_depth: 0,
            has_had_effect: false,
            changed: true,
        };
        let ids = [
            (template.block, row_blocks, Mapping::Strided),
            (
                template.thread,
                kernel.signature.block[0],
                Mapping::Neighbours,
            ),
        ];
        for (id, period, varies_under) in ids {
            let lanes = if scheme.mapping == varies_under {
                scheme.lanes
            } else {
                1
            };
            this.values[id] = Some(Affine::consecutive(lanes, period.into()));
        }
        for local in read_before_set(&template.body) {
            let zero = Const::zero(kernel.locals[local].ty);
            this.assign(local, Some(Affine::constant(zero)));
        }
        while std::mem::take(&mut this.changed) {
            this.has_had_effect = false;
            this.slow_share = 0.0;
            this.list(&template.body);
        }
        this
    }

    /// An operand's shape, unless it is varying.
    pub fn get(&self, operand: Operand) -> Option<Affine> {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Const(constant) => Some(Affine::constant(constant)),
        }
    }

    /// A local's shape, unless it is varying.
    pub fn local(&self, local: Local) -> Option<Affine> {
        self.locals[local].flatten()
    }

    pub fn is_uniform(&self, operand: Operand) -> bool {
        self.get(operand).is_some_and(|shape| shape.is_uniform())
    }

    /// Whether each lane runs its own copy of a statement that has others inside it.
    pub fn is_serial(&self, stmt: &StmtKind) -> bool {
        match *stmt {
            StmtKind::If(test, ..) => !self.is_uniform(test),
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => self.is_serial[label],
            _ => false,
        }
    }

    fn assign(&mut self, local: Local, shape: Option<Affine>) {
        let joined = Some(self.locals[local].map_or(shape, |known| join(known?, shape?)));
        self.changed |= joined != self.locals[local];
        self.locals[local] = joined;
    }

    fn list(&mut self, body: &[Stmt]) {
        for stmt in body {
            let whole = std::slice::from_ref(stmt);
            match &stmt.kind {
                kind if self.is_serial(kind) => walk(whole, &mut |inner| self.serial(&inner.kind)),
                StmtKind::Let(value, op) => {
                    self.ops[*value] = Some(*op);
                    self.is_in_loop[*value] = self.loop_depth > 0;
                    self.guards[*value] = None;
                    self.values[*value] = self.op(*value, *op);
                }
                StmtKind::Set(local, operand) => self.assign(*local, self.get(*operand)),
                StmtKind::If(_, then, otherwise) => {
                    let before = self.has_had_effect;
                    self.list(then);
                    let after_then = std::mem::replace(&mut self.has_had_effect, before);
                    self.list(otherwise);
                    self.has_had_effect |= after_then;
                }
                StmtKind::Block(_, inner) => self.list(inner),
                StmtKind::Loop(_, _, inner) => {
                    self.has_had_effect |= contains(inner, has_effect);
                    self.loop_depth += 1;
                    self.list(inner);
                    self.loop_depth -= 1;
                }
                _ => {}
            }
            self.has_had_effect |= has_effect(&stmt.kind);
        }
    }

    /// Takes in a statement that only some lanes may run.
    fn serial(&mut self, stmt: &StmtKind) {
        self.has_had_effect |= has_effect(stmt);
        match *stmt {
            StmtKind::Let(value, _) => {
                self.values[value] = None;
                self.guards[value] = None;
                self.ops[value] = None;
            }
            StmtKind::Set(local, _) => self.assign(local, None),
            StmtKind::Break(label) => {
                self.changed |= !std::mem::replace(&mut self.is_serial[label], true);
            }
            _ => {}
        }
    }

    /// Records a guard, if one is allowed here and the value steers the kernel.
    fn guard(&mut self, value: Value, guard: Guard) -> Option<()> {
        let is_allowed = !self.has_had_effect && self.template.roles[value] != 0;
        is_allowed.then(|| self.guards[value] = Some(guard))
    }

    /// Records a guard that fails where the lanes of `shape` straddle `bound`, if that is rare. A
    /// loop's exit and a bound that a loop moves are sooner or later straddled by every thread.
    fn guard_border(
        &mut self,
        value: Value,
        guard: Guard,
        shape: Affine,
        bound: Operand,
    ) -> Option<()> {
        let moves = bound.value().is_some_and(|bound| self.is_in_loop[bound]);
        let ends_loop = self.loop_depth > 0 && self.template.roles[value] & EXIT != 0;
        if moves || ends_loop || shape.period < MIN_PERIODS * shape.span() {
            return None;
        }
        self.guard(value, guard)?;
        let share = shape.span() as f64 / shape.period as f64;
        self.slow_share = self.slow_share.max(share);
        Some(())
    }

    fn op(&mut self, value: Value, op: Op) -> Option<Affine> {
        let ty = self.template.kernel.values[value].ty;
        let type_of = |operand| self.template.kernel.ty(operand);
        match op {
            _ if op.writes() => None,
            Op::Get(local) => self.local(local),
            Op::Binary(op, a, b) if ty.is_int() => self.binary(value, ty, op, a, b),
            Op::Compare(op, a, b) if type_of(a).is_int() => self.compare(value, op, a, b),
            Op::Select(test, a, b) => self.select(value, test, a, b),
            Op::Cast(a) | Op::Bitcast(a) if ty.is_int() && type_of(a).is_int() => {
                let (from, shape) = (type_of(a), self.get(a)?);
                if ty.size() > from.size() && shape.window(from).is_none() {
                    self.guard(value, Guard::NoWrap)?;
                }
                let offsets = offsets(ty, &|lane| shape.offsets[lane])?;
                Some(Affine { offsets, ..shape })
            }
            Op::Unary(UnaryOp::Neg, a) if ty.is_int() => {
                self.binary(value, ty, BinaryOp::Sub, Const::zero(ty).into(), a)
            }
            _ => {
                let mut is_uniform = true;
                op.for_each_operand(|operand| is_uniform &= self.is_uniform(operand));
                is_uniform.then_some(Affine::UNIFORM)
            }
        }
    }

    fn binary(
        &mut self,
        value: Value,
        ty: Scalar,
        op: BinaryOp,
        left: Operand,
        right: Operand,
    ) -> Option<Affine> {
        use BinaryOp::*;
        let (a, b) = (self.get(left)?, self.get(right)?);
        if a.is_uniform() && !b.is_uniform() && (op.commutes() || matches!(op, Min | Max)) {
            return self.binary(value, ty, op, right, left);
        }
        let constant = right.constant().map(Const::bits);
        let shift = constant.map(|count| count as u32 % ty.bits());
        // Applies `f` to the low bits in which the lanes differ.
        let in_window = |bits: u32, f: &dyn Fn(i64) -> i64| {
            let first = a.low_part(bits);
            offsets(ty, &|lane| f(first + a.offsets[lane]) - f(first))
        };
        let offsets = match op {
            Add => offsets(ty, &|lane| a.offsets[lane] + b.offsets[lane])?,
            Sub => offsets(ty, &|lane| a.offsets[lane] - b.offsets[lane])?,
            _ if !b.is_uniform() => return None,
            _ if a.is_uniform() => a.offsets,
            Mul | Shl => {
                let factor = if op == Mul { constant? } else { 1 << shift? };
                offsets(ty, &|lane| a.offsets[lane].wrapping_mul(factor as i64))?
            }
            Shr => {
                let shift = shift?;
                in_window(a.window(ty)?, &|low| low >> shift)?
            }
            And | Or | Xor => {
                let bits = a.window(ty).filter(|bits| *bits <= b.low.count)?;
                let other = b.low_part(bits);
                in_window(bits, &|low| match op {
                    And => low & other,
                    Or => low | other,
                    _ => low ^ other,
                })?
            }
            // No multiple of the divisor lies inside the window, so the lanes have one quotient.
            Div | Rem => {
                a.window(ty).filter(|bits| *bits <= b.low.zeros())?;
                if ty.is_signed() {
                    self.guard(value, Guard::NotNegative)?;
                }
                match op {
                    Div => Affine::UNIFORM.offsets,
                    _ => a.offsets,
                }
            }
            Min | Max if self.template.roles[value] & INDEX != 0 => {
                self.guard_border(value, Guard::Picks(left), a, right)?;
                return Some(a);
            }
            _ => return None,
        };
        let extent = constant.unwrap_or(TYPICAL_EXTENT);
        let period = match op {
            Mul => a.period.max(b.period).saturating_mul(extent),
            Shl => a.period.saturating_mul(1 << shift.unwrap_or(0)),
            Shr => a.period >> shift.unwrap_or(0),
            Div => a.period / extent.max(1),
            Rem | And => a.period.min(extent),
            _ => a.period.max(b.period),
        };
        Some(Affine {
            offsets,
            low: LowBits::binary(op, a.low, b.low, shift),
            period,
        })
    }

    fn compare(
        &mut self,
        value: Value,
        op: CompareOp,
        left: Operand,
        right: Operand,
    ) -> Option<Affine> {
        let (a, b) = (self.get(left)?, self.get(right)?);
        let ty = self.template.kernel.ty(left);
        if a.offsets == b.offsets {
            let is_ordered = !matches!(op, CompareOp::Eq | CompareOp::Ne);
            if is_ordered && a.window(ty).and(b.window(ty)).is_none() {
                self.guard(value, Guard::NoWrap)?;
            }
        } else if a.is_uniform() {
            return self.compare(value, op.swapped(), right, left);
        } else if b.is_uniform() {
            // The result changes only between two windows if the bound is at the edge of one.
            let edge = match op {
                CompareOp::Lt | CompareOp::Ge => b.low.zeros(),
                CompareOp::Le | CompareOp::Gt => b.low.ones(),
                CompareOp::Eq | CompareOp::Ne => 0,
            };
            if a.window(ty).is_none_or(|bits| bits > edge) {
                self.guard_border(value, Guard::Agree, a, right)?;
            }
        } else {
            return None;
        }
        Some(Affine::UNIFORM)
    }

    fn select(&mut self, value: Value, test: Operand, a: Operand, b: Operand) -> Option<Affine> {
        if !self.is_uniform(test) {
            return None;
        }
        if self.template.roles[value] & INDEX != 0
            && let Some(inner) = self.interior_arm(test, a, b)
            && self.guard(value, Guard::Picks(inner)).is_some()
        {
            return self.get(inner);
        }
        join(self.get(a)?, self.get(b)?)
    }

    /// The arm that a selection at a border takes in the interior: `x - 1` in
    /// `if x > 0 { x - 1 } else { x }`. Picking it keeps the index's alignment known.
    fn interior_arm(&self, test: Operand, a: Operand, b: Operand) -> Option<Operand> {
        let test = test.value()?;
        let (Op::Compare(op, left, right), Guard::Agree) = (self.ops[test]?, self.guards[test]?)
        else {
            return None;
        };
        let (op, bound) = if self.is_uniform(left) {
            (op.swapped(), left)
        } else {
            (op, right)
        };
        let is_lower = bound.constant().is_some_and(|it| it.int() <= MAX_BORDER);
        let holds = match (self.is_uniform(a), self.is_uniform(b), op) {
            (true, true, _) => return None,
            (false, true, _) => true,
            (true, false, _) => false,
            _ if self.without_constant(a) != self.without_constant(b) => return None,
            (_, _, CompareOp::Eq) => false,
            (_, _, CompareOp::Ne) => true,
            (_, _, CompareOp::Gt | CompareOp::Ge) => is_lower,
            (_, _, CompareOp::Lt | CompareOp::Le) => !is_lower,
        };
        Some(if holds { a } else { b })
    }

    fn without_constant(&self, operand: Operand) -> Operand {
        match operand.value().and_then(|value| self.ops[value]) {
            Some(Op::Binary(BinaryOp::Add | BinaryOp::Sub, rest, Operand::Const(_))) => rest,
            _ => operand,
        }
    }
}

/// The shape of a value that is one or the other in all lanes at once.
fn join(a: Affine, b: Affine) -> Option<Affine> {
    let low = a.low.join(b.low);
    (a.offsets == b.offsets).then_some(Affine { low, ..a })
}

fn has_effect(stmt: &StmtKind) -> bool {
    stmt.address().is_some() && !matches!(stmt, StmtKind::Let(_, Op::Load(_)))
}
