//! Finds which scalars of its own element an `#[each]` kernel reads and writes, and recognises the
//! test that keeps a thread within the length.
//!
//! A must-analysis finds the fields that every path writes. Those need no load unless the body
//! reads them.

use crate::collections::{SortedMap, SortedSet};
use crate::ids::IdMap;
use crate::ir::{
    Address, Axis, BinaryOp, CompareOp, Input, Kernel, Label, Memory, Op, Operand, ParamKind,
    Scalar, Space, Stmt, StmtKind, Value, walk,
};
use crate::layout::size_of;

/// What a `u32` or a `u64` is known to be.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    /// The multiples of the block's id, of the thread's id and of 1 that add up to it.
    Linear([u32; 3]),
    /// The number of elements.
    Len,
}

/// One scalar of the element: its memory, and its offset in bytes.
pub(super) type Field = (Memory, u32);

/// What the kernel does to a field.
#[derive(Clone, Copy)]
pub(super) struct FieldUse {
    pub ty: Scalar,
    /// Whether what it held at first may be read, or left as it is by a kernel that may write it.
    pub reads: bool,
    pub writes: bool,
}

pub(super) struct Elements {
    known: IdMap<Value, Option<Known>>,
    /// Bytes in the element of each `#[each]` parameter's memory.
    pub sizes: IdMap<Memory, Option<u32>>,
    block: u32,
    /// The fields of the memories that only constant offsets into the element reach.
    pub fields: SortedMap<Field, FieldUse>,
}

impl Elements {
    pub fn of(kernel: &Kernel) -> Self {
        let params = &kernel.signature.params;
        let sizes = kernel.memories.map(|memory| match memory.space {
            Space::Buffer { param, .. } if matches!(params[param].kind, ParamKind::Each(_)) => {
                size_of(&params[param].ty).try_into().ok()
            }
            _ => None,
        });
        let mut this = Self {
            known: kernel.values.side_table(None),
            sizes,
            block: kernel.signature.block[0],
            fields: SortedMap::new(),
        };
        let mut irregular = SortedSet::new();
        walk(&kernel.body, &mut |Stmt { kind, .. }| {
            if let StmtKind::Let(value, op) = *kind
                && matches!(kernel.values[value].ty, Scalar::U32 | Scalar::U64)
            {
                this.known[value] = this.op(kernel, op);
            }
            let Some(at) = kind.address() else { return };
            let writes = matches!(kind, StmtKind::Store(..));
            match this.field(at) {
                Some(field) if writes || matches!(kind, StmtKind::Let(_, Op::Load(_))) => {
                    let unused = FieldUse {
                        ty: at.ty,
                        reads: false,
                        writes: false,
                    };
                    let used = this.fields.get_or_insert_with(field, || unused);
                    (used.reads, used.writes) = (used.reads || !writes, used.writes || writes);
                }
                _ => drop(irregular.insert(at.memory)),
            }
        });
        this.fields.retain(|field, _| !irregular.contains(&field.0));
        let written = this.always_written(&kernel.body);
        for (field, used) in this.fields.iter_mut() {
            used.reads |= !written.contains(field);
        }
        this
    }

    fn known(&self, operand: Operand) -> Option<Known> {
        match operand {
            Operand::Value(value) => *self.known.get(value)?,
            Operand::Const(constant) => {
                Some(Known::Linear([0, 0, constant.bits().try_into().ok()?]))
            }
        }
    }

    fn op(&self, kernel: &Kernel, op: Op) -> Option<Known> {
        let linear = |operand| match self.known(operand)? {
            Known::Linear(terms) => Some(terms),
            Known::Len => None,
        };
        let zip = |a: [u32; 3], b: [u32; 3], f: fn(u32, u32) -> Option<u32>| {
            Some(Known::Linear([
                f(a[0], b[0])?,
                f(a[1], b[1])?,
                f(a[2], b[2])?,
            ]))
        };
        match op {
            Op::Input(Input::BlockId(Axis::X)) => Some(Known::Linear([1, 0, 0])),
            Op::Input(Input::ThreadId(Axis::X)) => Some(Known::Linear([0, 1, 0])),
            Op::Input(Input::Len(param)) => {
                matches!(kernel.signature.params[param].kind, ParamKind::Each(_))
                    .then_some(Known::Len)
            }
            Op::Cast(a) if a.value().is_some() => self.known(a),
            Op::Binary(BinaryOp::Add, a, b) => zip(linear(a)?, linear(b)?, u32::checked_add),
            Op::Binary(BinaryOp::Mul, a, b) => match (linear(a)?, linear(b)?) {
                ([0, 0, by], terms) | (terms, [0, 0, by]) => zip(terms, [by; 3], u32::checked_mul),
                _ => None,
            },
            Op::Binary(BinaryOp::Shl, a, Operand::Const(count)) => zip(
                linear(a)?,
                [1u32.checked_shl(count.bits() as u32)?; 3],
                u32::checked_mul,
            ),
            _ => None,
        }
    }

    /// The constant that `operand` has beyond `stride` times the element's index.
    fn beyond(&self, operand: Operand, stride: u32) -> Option<u32> {
        let Known::Linear([block, thread, constant]) = self.known(operand)? else {
            return None;
        };
        (Some(block) == stride.checked_mul(self.block) && thread == stride).then_some(constant)
    }

    /// The field at an address, if its offset in the thread's element is a constant.
    pub fn field(&self, at: &Address) -> Option<Field> {
        let stride = self.sizes[at.memory]? / at.ty.size();
        let position = self
            .beyond(at.index, stride)
            .filter(|position| *position < stride)?;
        Some((at.memory, position * at.ty.size()))
    }

    /// What a comparison of the element's index with the length gives, for an element that exists.
    pub fn settles(&self, op: Op) -> Option<bool> {
        let is_within =
            |index, len| self.beyond(index, 1) == Some(0) && self.known(len) == Some(Known::Len);
        match op {
            Op::Compare(op, a, b) if is_within(a, b) => {
                Some(matches!(op, CompareOp::Lt | CompareOp::Le | CompareOp::Ne))
            }
            Op::Compare(op, a, b) if is_within(b, a) => {
                self.settles(Op::Compare(op.swapped(), b, a))
            }
            _ => None,
        }
    }

    /// The fields that every thread within the length writes, unless it faults.
    fn always_written(&self, body: &[Stmt]) -> SortedSet<Field> {
        let mut settled = SortedMap::new();
        walk(body, &mut |stmt| {
            if let StmtKind::Let(value, op) = stmt.kind {
                settled.extend(self.settles(op).map(|holds| (value, holds)));
            }
        });
        let mut paths = Paths {
            elements: self,
            settled,
            jumps: SortedMap::new(),
        };
        let at_end = paths.list(body, Some(SortedSet::new()));
        meet(at_end, paths.jumps.remove(&None)).unwrap_or_default()
    }
}

/// The fields that are written on every path to a place, or `None` if there is no path.
type Written = Option<SortedSet<Field>>;

fn meet(a: Written, b: Written) -> Written {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.into_iter().filter(|field| b.contains(field)).collect()),
        (a, b) => a.or(b),
    }
}

struct Paths<'a> {
    elements: &'a Elements,
    settled: SortedMap<Value, bool>,
    /// What is written at the jumps so far to each label, and at the returns.
    jumps: SortedMap<Option<Label>, SortedSet<Field>>,
}

impl Paths<'_> {
    fn list(&mut self, body: &[Stmt], before: Written) -> Written {
        body.iter()
            .try_fold(before?, |written, stmt| self.stmt(&stmt.kind, written))
    }

    fn stmt(&mut self, stmt: &StmtKind, mut written: SortedSet<Field>) -> Written {
        match stmt {
            StmtKind::Store(at, _) => written.extend(self.elements.field(at)),
            StmtKind::Break(label) => return self.jump(Some(*label), written),
            StmtKind::Return => return self.jump(None, written),
            StmtKind::If(test, then, otherwise) => {
                let holds = test
                    .value()
                    .and_then(|test| self.settled.get(&test).copied());
                let then = self.list(then, (holds != Some(false)).then(|| written.clone()));
                return meet(
                    then,
                    self.list(otherwise, (holds != Some(true)).then_some(written)),
                );
            }
            StmtKind::Block(label, body) | StmtKind::Loop(label, _, body) => {
                let at_end = self.list(body, Some(written));
                let at_end = at_end.filter(|_| matches!(stmt, StmtKind::Block(..)));
                return meet(at_end, self.jumps.remove(&Some(*label)));
            }
            _ if stmt.always_faults() => return None,
            _ => {}
        }
        Some(written)
    }

    fn jump(&mut self, target: Option<Label>, written: SortedSet<Field>) -> Written {
        let written = meet(Some(written), self.jumps.remove(&target))?;
        self.jumps.insert(target, written);
        None
    }
}
