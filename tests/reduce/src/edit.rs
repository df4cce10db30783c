//! The edits that make a kernel smaller, such as replacing an `if` with one of its arms. The search decides
//! whether an edit keeps the failure.

use std::mem::take;
use std::ops::Range;

use sarek_core::ids::{Id, IdMap};
use sarek_core::ir::{
    Address, Axis, BinaryOp, Body, Builder, CompareOp, Const, Input, Kernel, Local, Op, Operand,
    ParamId, Scalar, Space, Span, Stmt, StmtKind, Value, Variable, walk,
};
use sarek_core::verify::verify;

use crate::case::Case;
use crate::oracle::{Trace, bits_of};

/// What to do to each of some statements, where it applies.
#[derive(Clone, Copy, PartialEq)]
pub enum Edit {
    /// Keeps only the side of an `if` that last ran.
    Decide,
    /// Removes an effect or a construct, and loads a value from the pool.
    Erase,
    /// Replaces a construct with its first or second list.
    Unwrap(usize),
    /// Replaces a value with this one of its operands, or a local's with what was last put there.
    Forward(usize),
    /// Replaces a value with the constant that it last was.
    Fold,
    /// Makes a value the thread's hash, and returns.
    Expose,
}

/// The case with `edit` applied to the statements at these positions of a [`walk`], and without
/// dead code, if that keeps the IR's rules.
pub fn apply(case: &Case, trace: &Trace, edit: Edit, range: Range<usize>) -> Option<Case> {
    let mut kernel = case.kernel.clone().into_inner();
    let body = take(&mut kernel.body);
    let mut editor = Editor {
        trace,
        edit,
        range,
        at: 0,
        replaced: kernel.values.map(|_| None),
        last_set: kernel.locals.map(|local| Const::zero(local.ty).into()),
        values: take(&mut kernel.values),
        pool: Vec::new(),
        case,
    };
    let mut b = Builder::new(kernel, Span::new(0));
    editor.append(&mut b, body);
    while remove_dead_code(&mut b.kernel) {}
    Some(Case {
        kernel: verify(b.kernel).ok()?,
        calls: case.calls.clone(),
        pool: editor.pool,
    })
}

pub fn statements(body: &[Stmt]) -> usize {
    let mut count = 0;
    walk(body, &mut |_| count += 1);
    count
}

/// What every kept edit lowers, so that the search ends.
pub fn weight(case: &Case) -> usize {
    let mut total = 0;
    walk(&case.kernel.body, &mut |Stmt { kind, .. }| {
        total += if is_pooled(case, kind.address()) {
            1
        } else {
            3
        };
        kind.for_each_operand(|operand| total += usize::from(operand.value().is_some()));
    });
    total
}

fn is_pooled(case: &Case, at: Option<&Address>) -> bool {
    at.is_some_and(|at| at.memory == case.pool_memory())
}

struct Editor<'a> {
    case: &'a Case,
    trace: &'a Trace,
    edit: Edit,
    range: Range<usize>,
    /// The position of the next statement.
    at: usize,
    /// The old values. Each is defined anew, so that the table holds few that nothing uses.
    values: IdMap<Value, Variable>,
    replaced: IdMap<Value, Option<Operand>>,
    last_set: IdMap<Local, Operand>,
    pool: Vec<u64>,
}

impl Editor<'_> {
    fn append(&mut self, b: &mut Builder, body: Body) {
        for Stmt { mut kind, .. } in body {
            let edit = Some(self.edit).filter(|_| self.range.contains(&self.at));
            self.at += 1;
            let last_test = match kind {
                StmtKind::If(Operand::Value(test), ..) => self.trace.bits(test),
                StmtKind::If(Operand::Const(test), ..) => Some(test.bits()),
                _ => None,
            };
            kind.for_each_operand_mut(|a| {
                *a = a.value().and_then(|a| self.replaced[a]).unwrap_or(*a);
            });
            let kept = match (edit, last_test) {
                (Some(Edit::Decide), Some(test)) => Some(usize::from(test == 0)),
                (Some(Edit::Unwrap(side)), _) if side < kind.bodies().count() => Some(side),
                _ => None,
            };
            for (side, inner) in kind.bodies_mut().enumerate() {
                match kept == Some(side) {
                    true => self.append(b, take(inner)),
                    false => *inner = b.body(|b| self.append(b, take(inner))),
                }
            }
            let is_covered = self.at <= self.range.end || self.range.len() == 1;
            match (edit, kind) {
                _ if kept.is_some() => {}
                (_, StmtKind::Let(value, op)) => self.define(b, edit, value, op),
                (Some(Edit::Erase), StmtKind::LoadWide(values, _)) => {
                    for value in values {
                        self.replaced[value] = Some(self.pooled(b, self.last(value)));
                    }
                }
                // A run of statements keeps its jumps, without which loops would not end.
                (Some(Edit::Erase), kind) if is_covered && !kind.is_jump() => {}
                (Some(Edit::Erase), _) if self.range.len() == 1 => {}
                (_, mut kind) => {
                    for value in kind.defined_mut() {
                        *value = self.renew(b, *value);
                    }
                    if let StmtKind::Set(local, a) = kind {
                        self.last_set[local] = a;
                    }
                    b.push(kind);
                }
            }
        }
    }

    fn define(&mut self, b: &mut Builder, edit: Option<Edit>, value: Value, op: Op) {
        let last = self.last(value);
        let mut operands = Vec::new();
        match op {
            Op::Get(local) => operands.push(self.last_set[local]),
            _ => op.for_each_operand(|a| operands.extend((b.ty(a) == last.ty()).then_some(a))),
        }
        let replacement = match edit {
            Some(Edit::Fold) => Some(last.into()),
            _ if is_pooled(self.case, op.address()) => Some(self.pooled(b, last)),
            Some(Edit::Erase) => Some(self.pooled(b, last)),
            Some(Edit::Forward(position)) => operands.get(position).copied(),
            _ => None,
        };
        let result = replacement.unwrap_or_else(|| {
            let anew = self.renew(b, value);
            b.push(StmtKind::Let(anew, op));
            anew.into()
        });
        self.replaced[value] = Some(result);
        if edit == Some(Edit::Expose) {
            expose(b, result, self.case.calls.len());
        }
    }

    fn renew(&mut self, b: &mut Builder, value: Value) -> Value {
        let anew = b.kernel.values.push(self.values[value].clone());
        self.replaced[value] = Some(anew.into());
        anew
    }

    /// What `value` last held. One that never ran may be anything, and 1 is a safe divisor.
    fn last(&self, value: Value) -> Const {
        Const::new(self.values[value].ty, self.trace.bits(value).unwrap_or(1))
    }

    fn pooled(&mut self, b: &mut Builder, constant: Const) -> Operand {
        let (memory, ty) = (self.case.pool_memory(), constant.ty().stored().widened());
        let index = (self.pool.len() as u32 * 8 / ty.size()).into();
        self.pool.push(constant.bits());
        let loaded = b.load(Address { memory, ty, index });
        let value = loaded.value().expect("a load is never folded");
        b.kernel.values[value].name = Some(format!("is_{:x}", constant.bits()));
        match constant.ty() {
            Scalar::Bool => b.compare(CompareOp::Ne, loaded, 0u32),
            _ => loaded,
        }
    }
}

fn expose(b: &mut Builder, a: Operand, calls: usize) {
    let (param, column) = (ParamId::new(1), 0);
    let memories = &b.kernel.memories;
    let mut hashes = memories
        .ids()
        .filter(|id| memories[*id].space == Space::Buffer { param, column });
    let Some(memory) = hashes.next() else { return };
    let index = if calls == 1 {
        0u32.into()
    } else {
        let block = b.input(Input::DispatchId(Axis::X));
        let first = b.binary(BinaryOp::Mul, block, b.kernel.signature.block[0]);
        let thread = b.input(Input::ThreadId(Axis::X));
        b.binary(BinaryOp::Add, first, thread)
    };
    let (ty, bits) = (Scalar::U64, bits_of(b, a));
    b.push(StmtKind::Store(Address { memory, ty, index }, bits));
    b.push(StmtKind::Return);
}

/// Removes what nothing reads, and says whether there was any.
fn remove_dead_code(kernel: &mut Kernel) -> bool {
    let (mut uses, mut is_read) = (kernel.values.map(|_| 0), kernel.locals.map(|_| false));
    walk(&kernel.body, &mut |Stmt { kind, .. }| {
        kind.for_each_operand(|a| a.value().into_iter().for_each(|a| uses[a] += 1));
        if let StmtKind::Let(_, Op::Get(local)) = *kind {
            is_read[local] = true;
        }
    });
    let before = statements(&kernel.body);
    sweep(&mut kernel.body, &mut uses, &is_read);
    statements(&kernel.body) < before
}

fn sweep(body: &mut Body, uses: &mut IdMap<Value, u32>, is_read: &IdMap<Local, bool>) {
    body.reverse();
    body.retain_mut(|Stmt { kind, .. }| {
        kind.bodies_mut()
            .for_each(|inner| sweep(inner, uses, is_read));
        let is_dead = match &*kind {
            StmtKind::Let(value, op) => uses[*value] == 0 && !op.writes(),
            StmtKind::LoadWide(values, _) => values.iter().all(|value| uses[*value] == 0),
            StmtKind::Set(local, _) => !is_read[*local],
            StmtKind::If(..) | StmtKind::Block(..) => kind.bodies().all(Vec::is_empty),
            _ => false,
        };
        if is_dead {
            kind.for_each_operand(|a| a.value().into_iter().for_each(|a| uses[a] -= 1));
        }
        !is_dead
    });
    body.reverse();
}
